/** Shared benchmark infrastructure: Redis servers and their statistics, threads, child JVMs and result formatting. */
@NullMarked
package io.ringstream.benchmarks.harness;

import org.jspecify.annotations.NullMarked;
