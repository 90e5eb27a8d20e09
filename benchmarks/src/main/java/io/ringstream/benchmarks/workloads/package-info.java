/** Varies one parameter of the standard workload at a time, to find abrupt drops in performance. */
@NullMarked
package io.ringstream.benchmarks.workloads;

import org.jspecify.annotations.NullMarked;
