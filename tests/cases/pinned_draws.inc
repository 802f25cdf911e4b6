// What version 0.2 gives for the float32 logits (i * i % 4099) / 256, for i below 5,000. A row has
// temperature, top_k, top_p, min_p, uniform and the token that is drawn. Then come the bits of the
// 300th best logit's probability, and of its logarithm.
{1.0, 5000, 1.0, 0.0, 0.37, 4036, 0x3AA1BFB7, 0xC0D65192},
{1.0, 5000, 1.0, 0.0, 0.9999, 2993, 0x3AA1BFB7, 0xC0D65192},
{0.7, 40, 1.0, 0.0, 0.5, 4646, 0x3A990687, 0xC0D817BD},
{0.7, 40, 0.95, 0.0, 0.99, 4736, 0x3A990687, 0xC0D817BD},
{1.5, 5000, 0.9, 0.0, 0.123, 1346, 0x3A94A8CE, 0xC0D904DE},
{1.5, 5000, 0.9, 0.0, 0.987, 4391, 0x3A94A8CE, 0xC0D904DE},
{0.3, 5000, 1.0, 0.1, 0.75, 2468, 0x39E1FF2B, 0xC0F7FA12},
{9.0, 3000, 0.8, 0.6, 0.6, 4948, 0x39CB17FF, 0xC0FB6568},
{0.05, 5000, 0.99999, 0.0, 0.999, 3022, 0x2F873E56, 0xC1B1015C},
