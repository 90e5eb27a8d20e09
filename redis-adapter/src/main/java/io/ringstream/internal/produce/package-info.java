/**
 * The write path. A {@link io.ringstream.internal.produce.StreamProducer} adds each record to its partition's batch, a
 * {@code PartitionSender} starts one batch at a time, and an {@code AppendOperation} replicates it from the head to the tail of the
 * chain.
 */
@NullMarked
package io.ringstream.internal.produce;

import org.jspecify.annotations.NullMarked;
