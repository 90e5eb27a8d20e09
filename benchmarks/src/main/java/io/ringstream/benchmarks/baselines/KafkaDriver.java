package io.ringstream.benchmarks.baselines;

import io.ringstream.cli.bench.BenchmarkDriver;
import io.ringstream.cli.bench.RecordVerifier;
import io.ringstream.cli.bench.Workload;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** Drives a Kafka topic with replication factor 2 and {@code acks=all}. */
public final class KafkaDriver implements BenchmarkDriver {
    static final String TOPIC_PREFIX = "baseline-";
    /** The number of records at the start of each partition that are not part of the workload. */
    static final int WARM_UP_RECORDS_PER_PARTITION = 1;

    /**
     * Client settings per optimization goal. Few partitions give large batches. Compression is off, because the values
     * model incompressible data.
     */
    public enum Tuning {
        THROUGHPUT(6, Math.min(3, Runtime.getRuntime().availableProcessors()), 10, 512 << 10, 256 << 10),
        LATENCY(3, 1, 0, 16 << 10, 1);

        private final int partitionCount;
        private final int consumerCount;
        private final int lingerMillis;
        private final int batchBytes;
        private final int minFetchBytes;

        Tuning(int partitionCount, int consumerCount, int lingerMillis, int batchBytes, int minFetchBytes) {
            this.partitionCount = partitionCount;
            this.consumerCount = consumerCount;
            this.lingerMillis = lingerMillis;
            this.batchBytes = batchBytes;
            this.minFetchBytes = minFetchBytes;
        }
    }

    private final String topic = TOPIC_PREFIX + UUID.randomUUID();
    private final KafkaCluster cluster;
    private final Workload workload;
    private final Tuning tuning;
    private final Admin admin;
    private final KafkaProducer<byte[], byte[]> producer;
    private volatile @Nullable Exception failure;
    private final Callback failureCallback = (_, cause) -> {
        if (cause != null) {
            failure = cause;
        }
    };

    /**
     * Creates a topic and a producer.
     *
     * @param cluster the running brokers
     * @param workload generates the records, which must have one field
     * @param tuning the client settings
     * @throws IllegalStateException if the topic cannot be created or written
     */
    public KafkaDriver(KafkaCluster cluster, Workload workload, Tuning tuning) {
        this.cluster = cluster;
        this.workload = workload;
        this.tuning = tuning;
        admin = cluster.createAdmin();
        awaitResult(admin.createTopics(List.of(new NewTopic(topic, tuning.partitionCount, (short) 2)))
                .all());
        Map<String, Object> config = createCommonConfig();
        config.put("acks", "all");
        config.put("linger.ms", tuning.lingerMillis);
        config.put("batch.size", tuning.batchBytes);
        config.put("max.request.size", 4 << 20);
        producer = new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
        // One acknowledged record per partition shows, before the timed section, that its leader accepts writes and its
        // follower replicates.
        for (int partition = 0; partition < tuning.partitionCount; partition++) {
            var _ = producer.send(new ProducerRecord<>(topic, partition, null, new byte[0]), failureCallback);
        }
        flush();
    }

    @Override
    public Workload getWorkload() {
        return workload;
    }

    @Override
    public void writeRecords(int recordCount) {
        for (int recordIndex = 0; recordIndex < recordCount; recordIndex++) {
            sendRecord(recordIndex);
        }
        flush();
    }

    @Override
    public void addRecord(int recordIndex) {
        awaitResult(producer.send(createRecord(recordIndex)));
    }

    @Override
    public void sendRecord(int recordIndex) {
        var _ = producer.send(createRecord(recordIndex), failureCallback);
    }

    @Override
    public long countStoredRecords() {
        flush();
        try (KafkaConsumer<byte[], byte[]> consumer = createConsumer(topic)) {
            return consumer.endOffsets(getAssignedPartitions(0, 1)).values().stream()
                    .mapToLong(endOffset -> endOffset - WARM_UP_RECORDS_PER_PARTITION)
                    .sum();
        }
    }

    /** Assigns partitions manually, so Kafka's time includes no rebalance. */
    @Override
    public ConsumerGroup createConsumerGroup(RecordVerifier verifier) {
        String group = UUID.randomUUID().toString();
        List<KafkaConsumerThread> consumerThreads = IntStream.range(0, tuning.consumerCount)
                .mapToObj(consumerIndex -> new KafkaConsumerThread(
                        createConsumer(group), getAssignedPartitions(consumerIndex, tuning.consumerCount), verifier))
                .toList();
        return new ConsumerGroup() {
            @Override
            public void start() {
                consumerThreads.forEach(KafkaConsumerThread::start);
            }

            @Override
            public void commit() {
                consumerThreads.forEach(KafkaConsumerThread::requestFinalCommit);
                consumerThreads.forEach(KafkaConsumerThread::awaitFinalCommit);
            }

            @Override
            public long countUncommittedRecords() {
                return countStoredRecords()
                        - awaitResult(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
                                .values()
                                .stream()
                                .mapToLong(position -> position.offset() - WARM_UP_RECORDS_PER_PARTITION)
                                .sum();
            }

            @Override
            public void close() {
                consumerThreads.forEach(KafkaConsumerThread::close);
            }
        };
    }

    @Override
    public void close() {
        producer.close();
        awaitResult(admin.deleteTopics(List.of(topic)).all());
        admin.close();
    }

    static <T> T awaitResult(Future<T> future) {
        try {
            return future.get();
        } catch (ExecutionException e) {
            throw new IllegalStateException(e.getCause());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    private ProducerRecord<byte[], byte[]> createRecord(int recordIndex) {
        return new ProducerRecord<>(topic, workload.getKey(recordIndex), workload.createValue(recordIndex));
    }

    private void flush() {
        producer.flush();
        if (failure != null) {
            throw new IllegalStateException("Kafka did not acknowledge a record", failure);
        }
    }

    private List<TopicPartition> getAssignedPartitions(int consumerIndex, int consumerCount) {
        return IntStream.range(0, tuning.partitionCount)
                .filter(partition -> partition % consumerCount == consumerIndex)
                .mapToObj(partition -> new TopicPartition(topic, partition))
                .toList();
    }

    private KafkaConsumer<byte[], byte[]> createConsumer(String group) {
        Map<String, Object> config = createCommonConfig();
        config.put("group.id", group);
        config.put("auto.commit.interval.ms", 1000);
        config.put("max.poll.records", 10_000);
        config.put("max.partition.fetch.bytes", 2 << 20);
        config.put("fetch.min.bytes", tuning.minFetchBytes);
        config.put("fetch.max.wait.ms", 10);
        config.put("check.crcs", false);
        return new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }

    private Map<String, Object> createCommonConfig() {
        return new HashMap<>(Map.of(
                "bootstrap.servers", cluster.getBootstrapServers(),
                "send.buffer.bytes", -1,
                "receive.buffer.bytes", -1,
                "retry.backoff.ms", 10,
                "enable.metrics.push", false));
    }
}
