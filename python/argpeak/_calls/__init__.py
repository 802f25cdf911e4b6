"""Prepares a user's arguments, and makes one call of the C++ module on arrays in memory."""
