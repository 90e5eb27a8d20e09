/** The baselines: Kafka and manually sharded Redis clients, each tuned for its best result, as benchmark drivers. */
@NullMarked
package io.ringstream.benchmarks.baselines;

import org.jspecify.annotations.NullMarked;
