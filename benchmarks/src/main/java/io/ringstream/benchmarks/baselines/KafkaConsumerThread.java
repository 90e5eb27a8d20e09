package io.ringstream.benchmarks.baselines;

import com.google.common.util.concurrent.Uninterruptibles;
import io.ringstream.cli.bench.RecordVerifier;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;

/** A Kafka consumer with a dedicated thread. It commits every second, and once more when it stops. */
final class KafkaConsumerThread implements AutoCloseable {
    private static final Duration POLL_TIMEOUT = Duration.ofSeconds(1);

    private final KafkaConsumer<byte[], byte[]> consumer;
    private final Thread thread;

    KafkaConsumerThread(
            KafkaConsumer<byte[], byte[]> consumer, List<TopicPartition> partitions, RecordVerifier verifier) {
        this.consumer = consumer;
        consumer.assign(partitions);
        partitions.forEach(partition -> consumer.seek(partition, KafkaDriver.WARM_UP_RECORDS_PER_PARTITION));
        // Discovers the partition leaders and the group coordinator before the timed section.
        consumer.endOffsets(partitions);
        consumer.commitSync();
        thread = new Thread(() -> runPollLoop(consumer, verifier));
        thread.setUncaughtExceptionHandler((_, cause) -> verifier.reportFailure(cause.toString()));
    }

    private static void runPollLoop(KafkaConsumer<byte[], byte[]> consumer, RecordVerifier verifier) {
        try {
            while (true) {
                for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL_TIMEOUT)) {
                    verifier.verifyRecord(record.value());
                }
            }
        } catch (WakeupException stopRequested) {
            consumer.commitSync();
        }
    }

    void start() {
        thread.start();
    }

    void requestFinalCommit() {
        if (thread.isAlive()) {
            consumer.wakeup();
        }
    }

    void awaitFinalCommit() {
        Uninterruptibles.joinUninterruptibly(thread);
    }

    @Override
    public void close() {
        requestFinalCommit();
        awaitFinalCommit();
        consumer.close();
    }
}
