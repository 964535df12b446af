/**
 * Level Zero itself, on Intel's driver and on Zonda's own: for those who bring their own SPIR-V and order their own
 * work. Start at {@link dev.zonda.levelzero.ZeDriver#all} or {@link dev.zonda.levelzero.ZeDevice#of}.
 *
 * <p>Objects may be used from any thread and closed in any order. Children keep their parents alive, and lists and
 * queues keep what their work uses, so closing frees an object only once nothing needs it. Use after closing gives an
 * {@link IllegalStateException}, a refused argument an {@link IllegalArgumentException}, and any other failure of the
 * driver a {@link dev.zonda.DeviceException}. What a kernel does with its arguments is not checked.
 */
package dev.zonda.levelzero;
