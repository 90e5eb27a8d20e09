package io.ringstream.benchmarks.baselines;

import static io.ringstream.benchmarks.baselines.XaddEncoder.encodeUtf8;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.LettuceFutures;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.StreamMessage;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.XReadArgs;
import io.lettuce.core.XReadArgs.StreamOffset;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.codec.StringCodec;
import io.ringstream.cli.bench.RecordVerifier;
import io.ringstream.cli.bench.Workload;
import io.ringstream.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.concurrent.Future;

/** Lettuce with manual flushing, two pipelines in flight, and per-command timeouts disabled. */
final class LettuceShard implements Shard {
    static final ClientOptions OPTIONS = ClientOptions.builder()
            .timeoutOptions(TimeoutOptions.builder().timeoutCommands(false).build())
            .build();

    private static final byte[] STREAM_BYTES = encodeUtf8(STREAM);
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    private final Workload workload;
    private final XaddEncoder encoder;
    private final RedisClient client;
    private final StatefulRedisConnection<byte[], byte[]> writer;

    LettuceShard(RedisServer server, Workload workload) {
        this.workload = workload;
        this.encoder = new XaddEncoder(workload);
        this.client = RedisClient.create(server.uri());
        client.setOptions(OPTIONS);
        this.writer = client.connect(ByteArrayCodec.INSTANCE);
    }

    @Override
    public void writeRecords(PrimitiveIterator.OfInt recordIndexes) {
        writer.setAutoFlushCommands(false);
        List<RedisFuture<String>> previousBatch = List.of();
        while (recordIndexes.hasNext()) {
            List<RedisFuture<String>> batch = new ArrayList<>(BATCH_SIZE);
            while (batch.size() < BATCH_SIZE && recordIndexes.hasNext()) {
                batch.add(sendRecord(recordIndexes.nextInt()));
            }
            writer.flushCommands();
            awaitReplies(previousBatch);
            previousBatch = batch;
        }
        awaitReplies(previousBatch);
        writer.setAutoFlushCommands(true);
    }

    @Override
    public void addRecord(int recordIndex) {
        awaitReplies(List.of(sendRecord(recordIndex)));
    }

    @Override
    @SuppressWarnings("unchecked") // xreadgroup takes generic varargs.
    public Consumer createConsumer(String group, RecordVerifier verifier) {
        StatefulRedisConnection<String, byte[]> connection =
                client.connect(RedisCodec.of(StringCodec.ASCII, ByteArrayCodec.INSTANCE));
        RedisCommands<String, byte[]> reader = connection.sync();
        return new PollLoop<List<StreamMessage<String, byte[]>>>(
                verifier,
                () -> reader.xreadgroup(
                        io.lettuce.core.Consumer.from(group, CONSUMER_NAME),
                        XReadArgs.Builder.count(BATCH_SIZE).block(BLOCK_MILLIS),
                        StreamOffset.lastConsumed(STREAM)),
                batch -> {
                    if (!batch.isEmpty()) {
                        batch.forEach(
                                entry -> verifier.verifyRecord(entry.getBody().get(workload.getFieldName(0))));
                        reader.xack(
                                STREAM,
                                group,
                                batch.stream().map(StreamMessage::getId).toArray(String[]::new));
                    }
                },
                connection::close);
    }

    @Override
    public void close() {
        client.shutdown();
    }

    private RedisFuture<String> sendRecord(int recordIndex) {
        return writer.async().xadd(STREAM_BYTES, (Object[]) encoder.encodeFields(recordIndex, 0));
    }

    private static void awaitReplies(List<RedisFuture<String>> replies) {
        if (!LettuceFutures.awaitAll(TIMEOUT, replies.toArray(Future<?>[]::new))) {
            throw new IllegalStateException("Redis did not reply within " + TIMEOUT);
        }
    }
}
