package io.ringstream.benchmarks.baselines;

import io.ringstream.cli.bench.RecordVerifier;
import java.util.PrimitiveIterator;

/** One Redis stream on one server, accessed through one client library. An entry holds the record's key and fields. */
interface Shard extends AutoCloseable {
    String STREAM = "baseline";
    String KEY_FIELD = "k";
    String CONSUMER_NAME = "consumer";
    /** The number of records per pipeline, XREADGROUP and XACK. */
    int BATCH_SIZE = 1000;

    int BLOCK_MILLIS = 100;

    /** Writes the records in pipelines, and blocks until all are acknowledged. */
    void writeRecords(PrimitiveIterator.OfInt recordIndexes) throws InterruptedException;

    /** Writes one record, and blocks until it is acknowledged. */
    void addRecord(int recordIndex);

    /** Creates a consumer in {@code group}, which must exist. */
    Consumer createConsumer(String group, RecordVerifier verifier);

    @Override
    void close();

    /** A consumer that reads on a dedicated thread. */
    interface Consumer extends AutoCloseable {
        void start();

        /** Blocks until every handled record is acknowledged. */
        void commit();

        @Override
        void close();
    }
}
