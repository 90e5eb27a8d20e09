/**
 * Reads partitions from their replicas, with every reply bounded in bytes and every missing record reported.
 *
 * <p>{@link io.ringstream.internal.fetch.FetchServices} is the entry point. A {@code PartitionFetcher} follows one partition:
 * through a {@code ReplicaReader} while it lags, and through its node's {@code NodeLongPoller} once it has caught up. The other
 * public classes resolve offsets and read fixed ranges.
 *
 * <p>A <b>tail replica</b> is the last replica of a chain. {@code TailReader} and {@code TailFetcher} are unrelated to it:
 * they implement {@link io.ringstream.Tail}.
 */
@NullMarked
package io.ringstream.internal.fetch;

import org.jspecify.annotations.NullMarked;
