package io.ringstream.cli.bench;

import io.ringstream.Group;
import io.ringstream.RecordId;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.StreamRecord;
import io.ringstream.Subscription;
import io.ringstream.cli.console.CommandException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Drives Ringstream through its public API. Only {@link #addRecord} and {@link #createConsumerGroup} are thread-safe.
 */
public final class RingstreamDriver implements BenchmarkDriver {
    /** Exceeds the capacity of the default producer buffer, so this limit applies only while a partition is blocked. */
    private static final int MAX_PENDING_WRITES = 1 << 19;

    private static final int DRAIN_INTERVAL_RECORDS = 256;

    private final Ringstream cluster;
    private final Workload workload;
    private final RecordStream[] streams;
    private final Deque<CompletableFuture<RecordId>> pendingWrites = new ArrayDeque<>();
    private final AtomicInteger nextGroupId = new AtomicInteger();

    /**
     * Creates the streams.
     *
     * @param cluster the client, which the caller closes
     * @param workload generates the records
     * @param streamNames the streams across which the workload's keys are distributed
     * @param options the options of each stream
     */
    public RingstreamDriver(Ringstream cluster, Workload workload, List<String> streamNames, StreamOptions options) {
        this.cluster = cluster;
        this.workload = workload;
        this.streams =
                streamNames.stream().map(name -> cluster.stream(name, options)).toArray(RecordStream[]::new);
    }

    @Override
    public Workload getWorkload() {
        return workload;
    }

    @Override
    public void writeRecords(int recordCount) throws InterruptedException {
        writeRecords(0, 1, recordCount);
    }

    /**
     * Writes one producer's subset of the records, and blocks until all are acknowledged.
     *
     * @param firstIndex the index of the first record
     * @param stride the difference between consecutive indexes
     * @param endIndex the exclusive upper bound of the indexes
     * @throws CommandException if a write fails
     * @throws InterruptedException if the thread is interrupted
     */
    public void writeRecords(int firstIndex, int stride, int endIndex) throws InterruptedException {
        int sentCount = 0;
        for (int recordIndex = firstIndex; recordIndex < endIndex; recordIndex += stride) {
            sendRecord(recordIndex);
            if (++sentCount % DRAIN_INTERVAL_RECORDS == 0) {
                drainPendingWrites(MAX_PENDING_WRITES);
            }
        }
        drainPendingWrites(0);
    }

    @Override
    public void addRecord(int recordIndex) {
        selectStream(recordIndex).add(workload.getKey(recordIndex), createFields(recordIndex));
    }

    @Override
    public void sendRecord(int recordIndex) {
        pendingWrites.add(selectStream(recordIndex).submit(workload.getKey(recordIndex), createFields(recordIndex)));
    }

    @Override
    public long countStoredRecords() throws InterruptedException {
        drainPendingWrites(0);
        long recordCount = 0;
        for (RecordStream stream : streams) {
            recordCount += stream.length();
        }
        return recordCount;
    }

    @Override
    public ConsumerGroup createConsumerGroup(RecordVerifier verifier) {
        String name = "bench-" + nextGroupId.getAndIncrement();
        List<Group> createdGroups = new ArrayList<>();
        for (RecordStream stream : streams) {
            Group group = stream.group(name);
            group.create();
            createdGroups.add(group);
        }
        return new SubscribedGroup(createdGroups, verifier);
    }

    @Override
    public void close() {
        // An in-flight record would recreate its stream after the deletion.
        cluster.flush();
        for (RecordStream stream : streams) {
            stream.delete();
        }
    }

    private RecordStream selectStream(int recordIndex) {
        return streams[streams.length == 1 ? 0 : workload.getKeyIndex(recordIndex) % streams.length];
    }

    private Map<String, byte[]> createFields(int recordIndex) {
        byte[] value = workload.createValue(recordIndex);
        return workload.getFieldCount() == 1 ? Map.of(workload.getFieldName(0), value) : fillAllFields(value);
    }

    private Map<String, byte[]> fillAllFields(byte[] value) {
        Map<String, byte[]> fields = HashMap.newHashMap(workload.getFieldCount());
        for (int fieldIndex = 0; fieldIndex < workload.getFieldCount(); fieldIndex++) {
            fields.put(workload.getFieldName(fieldIndex), value);
        }
        return fields;
    }

    /**
     * Passes every field of a record to a verifier.
     *
     * @param workload defines the field names
     * @param streamRecord the record that was read
     * @param verifier the verifier to update
     */
    public static void verifyRecord(Workload workload, StreamRecord streamRecord, RecordVerifier verifier) {
        for (int fieldIndex = 1; fieldIndex < workload.getFieldCount(); fieldIndex++) {
            verifier.verifyValue(streamRecord.getBytes(workload.getFieldName(fieldIndex)));
        }
        verifier.verifyRecord(streamRecord.getBytes(workload.getFieldName(0)));
    }

    /**
     * Removes the completed prefix of {@code pendingWrites}, and blocks while more than {@code maxRemaining} remain.
     */
    private void drainPendingWrites(int maxRemaining) throws InterruptedException {
        try {
            while (pendingWrites.size() > maxRemaining
                    || (!pendingWrites.isEmpty() && pendingWrites.element().isDone())) {
                pendingWrites.remove().get();
            }
        } catch (ExecutionException e) {
            Throwable cause = e.getCause() == null ? e : e.getCause();
            throw new CommandException("A record was not acknowledged: " + cause.getMessage(), cause);
        }
    }

    private final class SubscribedGroup implements ConsumerGroup {
        private final List<Group> groups;
        private final RecordVerifier verifier;
        private final List<Subscription> subscriptions = new ArrayList<>();

        SubscribedGroup(List<Group> groups, RecordVerifier verifier) {
            this.groups = groups;
            this.verifier = verifier;
        }

        @Override
        public void start() {
            groups.forEach(group ->
                    subscriptions.add(group.subscribe(delivery -> verifyRecord(workload, delivery, verifier))));
        }

        @Override
        public void commit() {
            close();
        }

        @Override
        public long countUncommittedRecords() {
            return groups.stream().mapToLong(group -> group.describe().lag()).sum();
        }

        @Override
        public void close() {
            subscriptions.forEach(Subscription::close);
            subscriptions.clear();
        }
    }
}
