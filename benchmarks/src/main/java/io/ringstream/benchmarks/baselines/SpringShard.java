package io.ringstream.benchmarks.baselines;

import io.ringstream.cli.bench.RecordVerifier;
import io.ringstream.cli.bench.Workload;
import io.ringstream.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.PrimitiveIterator;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnection.PipeliningFlushPolicy;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettucePoolingClientConfiguration;
import org.springframework.data.redis.connection.stream.MapRecord;
import org.springframework.data.redis.connection.stream.ReadOffset;
import org.springframework.data.redis.connection.stream.RecordId;
import org.springframework.data.redis.connection.stream.StreamOffset;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.RedisTemplate;
import org.springframework.data.redis.core.StreamOperations;
import org.springframework.data.redis.serializer.RedisSerializer;
import org.springframework.data.redis.stream.StreamMessageListenerContainer;
import org.springframework.data.redis.stream.StreamMessageListenerContainer.StreamMessageListenerContainerOptions;

/**
 * Spring Data Redis: {@code RedisTemplate} for writes, pipelined in bulk, and the listener container with batched
 * acknowledgements. Single writes share one connection. Pipelines and blocking reads use a pool, without which each
 * would open a new connection.
 */
final class SpringShard implements Shard {
    private final Workload workload;
    private final LettuceConnectionFactory connectionFactory;
    private final RedisTemplate<String, byte[]> template = new RedisTemplate<>();
    private final StreamOperations<String, String, byte[]> streamOperations;

    SpringShard(RedisServer server, Workload workload) {
        this.workload = workload;
        connectionFactory = new LettuceConnectionFactory(
                new RedisStandaloneConfiguration(server.socketAddress().getHostString(), server.port()),
                LettucePoolingClientConfiguration.builder()
                        .clientOptions(LettuceShard.OPTIONS)
                        .build());
        connectionFactory.setPipeliningFlushPolicy(PipeliningFlushPolicy.buffered(BATCH_SIZE));
        connectionFactory.setEagerInitialization(true);
        connectionFactory.start();
        template.setConnectionFactory(connectionFactory);
        template.setDefaultSerializer(RedisSerializer.byteArray());
        template.setKeySerializer(RedisSerializer.string());
        template.setHashKeySerializer(RedisSerializer.string());
        template.afterPropertiesSet();
        streamOperations = template.opsForStream();
    }

    @Override
    @SuppressWarnings("NullAway") // A pipeline's callback has to return null.
    public void writeRecords(PrimitiveIterator.OfInt recordIndexes) {
        while (recordIndexes.hasNext()) {
            template.executePipelined((RedisCallback<Object>) connection -> {
                for (int sentCount = 0; sentCount < BATCH_SIZE && recordIndexes.hasNext(); sentCount++) {
                    connection
                            .streamCommands()
                            .xAdd(XaddEncoder.encodeUtf8(STREAM), encodeFields(recordIndexes.nextInt()));
                }
                return null;
            });
        }
    }

    @Override
    public void addRecord(int recordIndex) {
        streamOperations.add(
                STREAM,
                Map.of(
                        KEY_FIELD,
                        workload.getKey(recordIndex),
                        workload.getFieldName(0),
                        workload.createValue(recordIndex)));
    }

    @Override
    public Consumer createConsumer(String group, RecordVerifier verifier) {
        return new ListenerConsumer(group, verifier);
    }

    @Override
    public void close() {
        connectionFactory.destroy();
    }

    private Map<byte[], byte[]> encodeFields(int recordIndex) {
        return Map.of(
                XaddEncoder.encodeUtf8(KEY_FIELD),
                workload.getKey(recordIndex),
                XaddEncoder.encodeUtf8(workload.getFieldName(0)),
                workload.createValue(recordIndex));
    }

    private final class ListenerConsumer implements Consumer {
        private final String group;
        private final RecordVerifier verifier;
        private final StreamMessageListenerContainer<String, MapRecord<String, String, byte[]>> container;
        private final List<RecordId> unacknowledgedIds = new ArrayList<>();

        ListenerConsumer(String group, RecordVerifier verifier) {
            this.group = group;
            this.verifier = verifier;
            this.container = StreamMessageListenerContainer.create(
                    connectionFactory,
                    StreamMessageListenerContainerOptions.builder()
                            .batchSize(BATCH_SIZE)
                            .pollTimeout(Duration.ofMillis(BLOCK_MILLIS))
                            .errorHandler(cause -> verifier.reportFailure(cause.toString()))
                            .<String, byte[]>hashValueSerializer(RedisSerializer.byteArray())
                            .build());
        }

        @Override
        public void start() {
            container.receive(
                    org.springframework.data.redis.connection.stream.Consumer.from(group, CONSUMER_NAME),
                    StreamOffset.create(STREAM, ReadOffset.lastConsumed()),
                    this::handleEntry);
            container.start();
        }

        private synchronized void handleEntry(MapRecord<String, String, byte[]> entry) {
            verifier.verifyRecord(entry.getValue().get(workload.getFieldName(0)));
            unacknowledgedIds.add(entry.getId());
            if (unacknowledgedIds.size() == BATCH_SIZE) {
                commit();
            }
        }

        @Override
        public synchronized void commit() {
            if (!unacknowledgedIds.isEmpty()) {
                streamOperations.acknowledge(STREAM, group, unacknowledgedIds.toArray(RecordId[]::new));
                unacknowledgedIds.clear();
            }
        }

        @Override
        public void close() {
            container.stop();
        }
    }
}
