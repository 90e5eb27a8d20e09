package io.ringstream.cli.bench;

/** Adapts a system under test to the benchmarks. An instance owns a new, empty stream, and deletes it on close. */
public interface BenchmarkDriver extends AutoCloseable {
    /** {@return the workload that generates this driver's records} */
    Workload getWorkload();

    /**
     * Writes records at maximum throughput, and blocks until all are acknowledged.
     *
     * @param recordCount the number of records to write, starting at index 0
     * @throws InterruptedException if the thread is interrupted
     */
    void writeRecords(int recordCount) throws InterruptedException;

    /**
     * Writes one record, and blocks until it is acknowledged.
     *
     * @param recordIndex the record's index in the workload
     */
    void addRecord(int recordIndex);

    /**
     * Writes one record, asynchronously if the system supports that.
     *
     * @param recordIndex the record's index in the workload
     */
    default void sendRecord(int recordIndex) {
        addRecord(recordIndex);
    }

    /**
     * Waits for in-flight writes, and counts the records on the servers.
     *
     * @return the stored record count
     * @throws InterruptedException if the thread is interrupted
     */
    long countStoredRecords() throws InterruptedException;

    /**
     * Creates a consumer group positioned at the start of the stream.
     *
     * @param verifier receives every delivered record
     * @return the group, not yet started
     */
    ConsumerGroup createConsumerGroup(RecordVerifier verifier);

    @Override
    void close();

    /** The consumers of one group. */
    interface ConsumerGroup extends AutoCloseable {
        /** Starts consuming in the background. */
        void start();

        /** Blocks until every handled record is committed. No record is handled afterwards. */
        void commit();

        /** {@return the number of stored records that the group has not committed} */
        long countUncommittedRecords();

        @Override
        void close();
    }
}
