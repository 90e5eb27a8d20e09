/** Compares Ringstream with the baselines: metrics and their targets, trials, and the result tables and chart. */
@NullMarked
package io.ringstream.benchmarks.comparison;

import org.jspecify.annotations.NullMarked;
