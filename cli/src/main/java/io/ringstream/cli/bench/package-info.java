/**
 * The {@code bench} command, and the workload, verification and timing code that it shares with the benchmarks module,
 * so that Ringstream and the baselines are measured by the same code.
 */
@NullMarked
package io.ringstream.cli.bench;

import org.jspecify.annotations.NullMarked;
