/** Measures the gossip agents' failure detection time, dissemination time and idle cost. */
@NullMarked
package io.ringstream.benchmarks.membership;

import org.jspecify.annotations.NullMarked;
