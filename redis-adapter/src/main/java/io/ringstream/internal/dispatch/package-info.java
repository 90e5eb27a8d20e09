/**
 * Passes fetched records to a subscription's handler or poller in order per key, retries or dead-letters those that fail,
 * and computes the position to commit. It performs no I/O.
 *
 * <p>The wiring uses {@link io.ringstream.internal.dispatch.DispatcherFactory} once per client, a
 * {@link io.ringstream.internal.dispatch.SubscriptionDispatcher} per subscription, and a
 * {@link io.ringstream.internal.dispatch.PartitionDispatcher} per lease. {@code Dispatcher} has the only lock. It guards
 * the {@code PartitionScheduler} and each {@code PartitionQueue}, through which a record moves from the
 * {@code FetchBuffer} to the {@code ProgressTracker} and the {@code KeyOrderedQueue}, and then to the {@code HandlerRunner}.
 *
 * <ul>
 *   <li>An <b>entry</b> is a Redis stream entry, which has one or more records.
 *   <li>A record is <b>in flight</b> from leaving the fetch buffer until it is completed. It is <b>active</b> while it
 *       is running or being dead-lettered.
 *   <li>A partition is <b>isolating</b> while it runs one record at a time to find one that crashes the process.
 *   <li>An isolated record is <b>announced</b> by a commit that counts its next attempt as failed before it starts.
 * </ul>
 */
@NullMarked
package io.ringstream.internal.dispatch;

import org.jspecify.annotations.NullMarked;
