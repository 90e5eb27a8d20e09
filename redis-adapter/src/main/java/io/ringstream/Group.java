package io.ringstream;

import static java.util.Objects.requireNonNull;

import io.ringstream.internal.client.Client;
import io.ringstream.internal.client.GroupOperations;
import io.ringstream.internal.client.SubscriptionFactory;
import java.time.Duration;
import java.util.concurrent.Executor;

/**
 * A consumer group of one stream. The group receives every record at least once, in order for each key. Its
 * subscriptions, in any number of processes, share the stream's partitions.
 *
 * <pre>{@code
 * Subscription billing = orders.group("billing").concurrency(8).subscribe(record -> bill(record));
 * }</pre>
 *
 * <p>Instances are immutable and thread-safe. Each configuration method returns a copy, and its setting applies to the
 * subscriptions that are created from that copy.
 *
 * @see RecordStream#group
 */
public final class Group {
    private static final int MAX_CONCURRENCY = 4096;
    private static final int MAX_BATCH_RECORDS = 65_536;

    private final Client client;
    private final GroupOperations operations;
    private final SubscriptionFactory subscriptions;

    Group(Client client, String streamName, String groupName) {
        this(
                client,
                new GroupOperations(client, streamName, groupName),
                new SubscriptionFactory(client, streamName, groupName));
    }

    private Group(Client client, GroupOperations operations, SubscriptionFactory subscriptions) {
        this.client = client;
        this.operations = operations;
        this.subscriptions = subscriptions;
    }

    /** {@return the group's name} */
    public String name() {
        return operations.getGroupName();
    }

    /**
     * Sets the maximum number of handler calls that one subscription has in flight. Concurrent calls never have records
     * with the same key. The default is 1, or 64 for {@link #subscribeAsync}.
     *
     * @param maxCalls from 1 to 4,096
     * @return a copy of this group with that setting
     * @throws IllegalArgumentException if {@code maxCalls} is out of range
     */
    public Group concurrency(int maxCalls) {
        checkArgument(
                maxCalls >= 1 && maxCalls <= MAX_CONCURRENCY,
                "concurrency must be from 1 to " + MAX_CONCURRENCY + ", not " + maxCalls);
        return copyWith(subscriptions.withConcurrency(maxCalls));
    }

    /**
     * Sets the exponential back-off before a failed record is retried. The delay doubles after each failure. By default
     * it grows from 100 ms to 30 s.
     *
     * @param initialDelay the delay after the first failure, at least 1 ms
     * @param maxDelay the maximum delay, at least {@code initialDelay} and less than one day
     * @return a copy of this group with that setting
     * @throws IllegalArgumentException if a delay is out of range
     */
    public Group backOff(Duration initialDelay, Duration maxDelay) {
        checkArgument(
                initialDelay.toMillis() >= 1 && maxDelay.compareTo(initialDelay) >= 0 && maxDelay.toDays() < 1,
                "a back-off needs 1 ms <= initialDelay <= maxDelay < 1 day, not " + initialDelay + " and " + maxDelay);
        return copyWith(subscriptions.withBackoff(initialDelay, maxDelay));
    }

    /**
     * Sets the number of failed attempts after which a record is moved to {@link #deadLetters()}, which unblocks its
     * key. By default a record is retried indefinitely.
     *
     * @param maxAttempts at least 1
     * @return a copy of this group with that setting
     * @throws IllegalArgumentException if {@code maxAttempts} is less than 1
     */
    public Group deadLetterAfter(int maxAttempts) {
        checkArgument(maxAttempts >= 1, "maxAttempts must be at least 1, not " + maxAttempts);
        return copyWith(subscriptions.withMaxAttempts(maxAttempts));
    }

    /**
     * Sets how long {@link Subscription#close()} waits for running handlers, and how long a rebalance waits for a
     * poller's acknowledgements. A handler call or an acknowledgement that exceeds both this timeout and 10 s is
     * reported as a health problem. The default is 30 s.
     *
     * @param timeout at least zero and less than one day
     * @return a copy of this group with that setting
     * @throws IllegalArgumentException if {@code timeout} is out of range
     */
    public Group closeTimeout(Duration timeout) {
        checkArgument(
                !timeout.isNegative() && timeout.toDays() < 1,
                "the close timeout must be from zero to less than a day, not " + timeout);
        return copyWith(subscriptions.withCloseTimeout(timeout));
    }

    /**
     * Sets the position at which the group starts if it does not exist yet. The default is {@link Start#BEGINNING}. Use
     * {@link #reset} to move an existing group.
     *
     * @param start the position of the first record to deliver
     * @return a copy of this group with that setting
     */
    public Group startAt(Start start) {
        return copyWith(subscriptions.withStart(requireNonNull(start, "start")));
    }

    /**
     * Sets the listener for rebalance events, which replaces any earlier one. By default there is none.
     *
     * @param listener the listener
     * @return a copy of this group with that setting
     */
    public Group listener(PartitionListener listener) {
        return copyWith(subscriptions.withListener(requireNonNull(listener, "listener")));
    }

    /**
     * Sets the executor for this group's handlers and partition listener. It overrides
     * {@link Ringstream.Builder#handlerExecutor}, which describes the default and the requirements.
     *
     * @param executor the executor, which Ringstream never shuts down
     * @return a copy of this group with that setting
     */
    public Group handlerExecutor(Executor executor) {
        return copyWith(subscriptions.withHandlerExecutor(requireNonNull(executor, "executor")));
    }

    /**
     * Starts a subscription that passes one record at a time to a handler. The first subscription creates the group. If
     * the stream does not exist yet, the subscription waits for it.
     *
     * @param handler processes the records
     * @return the running subscription
     * @throws RingstreamException with {@code CONFLICT} if this client already has 1,024 subscriptions, or the start
     *     time is more than 5 s in the future
     * @throws IllegalStateException if this client is an observer
     */
    public Subscription subscribe(RecordHandler handler) {
        return new Subscription(subscriptions.subscribe(requireNonNull(handler, "handler")));
    }

    /**
     * Starts a subscription that passes batches to a handler, and otherwise works like {@link #subscribe}. A batch
     * contains the records that are available, without waiting for more. It ends at {@code maxRecords}, or with the
     * record that brings it to 8 MiB.
     *
     * @param maxRecords the maximum number of records in a batch, from 1 to 65,536
     * @param handler processes the batches
     * @return the running subscription
     * @throws RingstreamException with {@code CONFLICT} in the same cases as {@link #subscribe}
     * @throws IllegalArgumentException if {@code maxRecords} is out of range
     * @throws IllegalStateException if this client is an observer
     */
    public Subscription subscribeBatches(int maxRecords, BatchHandler handler) {
        checkArgument(
                maxRecords >= 1 && maxRecords <= MAX_BATCH_RECORDS,
                "a batch has from 1 to " + MAX_BATCH_RECORDS + " records, not " + maxRecords);
        return new Subscription(subscriptions.subscribeBatches(maxRecords, requireNonNull(handler, "handler")));
    }

    /**
     * Starts a subscription with an asynchronous handler, and otherwise works like {@link #subscribe}. The
     * {@linkplain #concurrency concurrency} limits the number of incomplete stages.
     *
     * @param handler starts processing each record
     * @return the running subscription
     * @throws RingstreamException with {@code CONFLICT} in the same cases as {@link #subscribe}
     * @throws IllegalStateException if this client is an observer
     */
    public Subscription subscribeAsync(AsyncHandler handler) {
        return new Subscription(subscriptions.subscribeAsync(requireNonNull(handler, "handler")));
    }

    /**
     * Starts a subscription without a handler, whose caller polls for records and acknowledges them.
     *
     * @return the running subscription
     * @throws RingstreamException with {@code CONFLICT} in the same cases as {@link #subscribe}
     * @throws IllegalArgumentException if {@link #deadLetterAfter} is set, because a polled record has no failed attempts
     * @throws IllegalStateException if this client is an observer
     */
    public Poller pull() {
        return new Poller(subscriptions.subscribeForPolling());
    }

    /**
     * Creates the group at its {@linkplain #startAt start position} without subscribing, so that retention keeps the
     * records that it has not processed. It has no effect if the group exists.
     *
     * @throws RingstreamException with {@code NOT_FOUND} if the stream does not exist, or with {@code CONFLICT} if the
     *     stream already has 256 groups or the start time is more than 5 s in the future
     */
    public void create() {
        operations.createGroup(subscriptions.getStart());
    }

    /**
     * Reads the group's committed progress from the nodes.
     *
     * @return the lag, and each partition's owner and unfinished records
     * @throws RingstreamException with {@code NOT_FOUND} if the stream or the group does not exist
     */
    public GroupInfo describe() {
        return operations.describeGroup();
    }

    /**
     * Moves the group to another position. Running subscriptions finish their in-flight records and then restart from
     * that position. The call returns when they have released their partitions, or after 3 s.
     *
     * @param start the position of the next record to deliver
     * @return the group's lag at the new position, in records
     * @throws RingstreamException with {@code NOT_FOUND} if the stream or the group does not exist, or with
     *     {@code CONFLICT} if {@code start} is more than 5 s in the future
     */
    public long reset(Start start) {
        return operations.resetGroup(start);
    }

    /**
     * Computes the result of {@link #reset} without moving the group.
     *
     * @param start a position
     * @return the number of stored records from that position to the end of the stream
     * @throws RingstreamException with {@code NOT_FOUND} or {@code CONFLICT} in the same cases as {@link #reset}
     */
    public long lagFrom(Start start) {
        return operations.fetchLagFrom(start);
    }

    /**
     * Deletes the group, which closes its subscriptions in all clients. Its dead-letter stream is not deleted.
     *
     * @throws RingstreamException with {@code NOT_FOUND} if the stream or the group does not exist
     */
    public void delete() {
        operations.deleteGroup();
    }

    /**
     * Returns the group's dead-letter stream, which the first dead-letter record creates. Each record in it has the
     * original key and fields, and the fields {@code ringstream.id}, {@code ringstream.attempts} and
     * {@code ringstream.cause}.
     *
     * @return a handle for the dead-letter stream
     * @see #deadLetterAfter
     */
    public RecordStream deadLetters() {
        return new RecordStream(client, operations.getDeadLetterStreamName());
    }

    /**
     * Delivers the current dead-letter records to this group's subscriptions again, with their original ids. Other
     * groups do not receive them. The call does not wait until they are processed.
     *
     * @return the number of records to be delivered again
     * @throws RingstreamException with {@code NOT_FOUND} if the stream or the group does not exist
     */
    public long redrive() {
        return operations.redriveDeadLetters();
    }

    /**
     * Counts the dead-letter records that have not yet been redriven and processed.
     *
     * @return the number of records
     * @throws RingstreamException with {@code NOT_FOUND} if the stream or the group does not exist
     */
    public long deadLetterCount() {
        return operations.countDeadLetters();
    }

    private Group copyWith(SubscriptionFactory configured) {
        return new Group(client, operations, configured);
    }

    private static void checkArgument(boolean valid, String message) {
        if (!valid) {
            throw new IllegalArgumentException(message);
        }
    }
}
