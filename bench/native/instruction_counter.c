/* A plug-in for qemu's user mode. At every second sched_yield() of the emulated program, it prints
 * how many instructions have run since the one before. Its argument is "mark=" and the number of
 * that system call. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Debian does not ship qemu-plugin.h. These are from version 1 of its interface. */
struct qemu_plugin_tb;
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb* block);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb* block,
                                          void (*callback)(unsigned cpu, void* data), int flags,
                                          void* data);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin,
                                           void (*callback)(uint64_t, struct qemu_plugin_tb*));
void qemu_plugin_register_vcpu_syscall_cb(uint64_t plugin,
                                          void (*callback)(uint64_t, unsigned cpu, int64_t number));

const int qemu_plugin_version = 1;

static int64_t mark;
static int is_counting;
static unsigned long long instructions;

static void on_block_run(unsigned cpu, void* length) {
  (void)cpu;
  instructions += (uintptr_t)length;
}

static void on_block_translated(uint64_t plugin, struct qemu_plugin_tb* block) {
  (void)plugin;
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): the callback's data is the block's length. */
  void* length = (void*)qemu_plugin_tb_n_insns(block);
  qemu_plugin_register_vcpu_tb_exec_cb(block, on_block_run, 0, length);
}

static void on_system_call(uint64_t plugin, unsigned cpu, int64_t number) {
  (void)plugin;
  (void)cpu;
  if (number != mark) return;
  if (is_counting) {
    printf("%llu\n", instructions);
    fflush(stdout);
  }
  is_counting = !is_counting;
  instructions = 0;
}

int qemu_plugin_install(uint64_t plugin, const void* information, int count, char** arguments) {
  (void)information;
  if (count != 1 || strncmp(arguments[0], "mark=", 5) != 0) return 1;
  mark = strtol(arguments[0] + 5, NULL, 10);
  qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_block_translated);
  qemu_plugin_register_vcpu_syscall_cb(plugin, on_system_call);
  return 0;
}
