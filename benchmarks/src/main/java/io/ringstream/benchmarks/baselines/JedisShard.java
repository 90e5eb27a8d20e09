package io.ringstream.benchmarks.baselines;

import static io.ringstream.benchmarks.baselines.XaddEncoder.encodeUtf8;

import io.ringstream.cli.bench.RecordVerifier;
import io.ringstream.cli.bench.Workload;
import io.ringstream.testkit.RedisServer;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.stream.Stream;
import redis.clients.jedis.Connection;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.RedisProtocol;

/** Jedis in its fastest mode: binary commands on a raw connection, with no mapping of replies to objects. */
final class JedisShard implements Shard {
    private static final byte[] STREAM_BYTES = encodeUtf8(STREAM);
    private static final byte[] AUTO_GENERATED_ID = encodeUtf8("*");
    private static final int TIMEOUT_MILLIS = 60_000;

    private final RedisServer server;
    private final XaddEncoder encoder;
    private final Jedis writer;

    JedisShard(RedisServer server, Workload workload) {
        this.server = server;
        this.encoder = new XaddEncoder(workload);
        this.writer = connect();
    }

    @Override
    public void writeRecords(PrimitiveIterator.OfInt recordIndexes) {
        Connection connection = writer.getConnection();
        while (recordIndexes.hasNext()) {
            int sentCount = 0;
            for (; sentCount < BATCH_SIZE && recordIndexes.hasNext(); sentCount++) {
                connection.sendCommand(Command.XADD, buildXaddArguments(recordIndexes.nextInt()));
            }
            for (Object reply : connection.getMany(sentCount)) {
                if (reply instanceof RuntimeException errorReply) {
                    throw errorReply;
                }
            }
        }
    }

    @Override
    public void addRecord(int recordIndex) {
        writer.sendCommand(Command.XADD, buildXaddArguments(recordIndex));
    }

    @Override
    public Consumer createConsumer(String group, RecordVerifier verifier) {
        Jedis reader = connect();
        byte[][] readArguments = Stream.<Object>of(
                        "GROUP",
                        group,
                        CONSUMER_NAME,
                        "COUNT",
                        BATCH_SIZE,
                        "BLOCK",
                        BLOCK_MILLIS,
                        "STREAMS",
                        STREAM,
                        ">")
                .map(XaddEncoder::encodeUtf8)
                .toArray(byte[][]::new);
        return new PollLoop<List<?>>(
                verifier,
                () -> reader.sendCommand(Command.XREADGROUP, readArguments) instanceof List<?> streams
                        ? getListAt(getListAt(streams, 0), 1)
                        : List.of(),
                batch -> {
                    if (!batch.isEmpty()) {
                        reader.sendCommand(Command.XACK, verifyBatch(batch, group, verifier));
                    }
                },
                reader::close);
    }

    @Override
    public void close() {
        writer.close();
    }

    /** Verifies each entry of {@code batch}, and returns the arguments of its XACK. */
    private static byte[][] verifyBatch(List<?> batch, String group, RecordVerifier verifier) {
        byte[][] ackArguments = new byte[2 + batch.size()][];
        ackArguments[0] = STREAM_BYTES;
        ackArguments[1] = encodeUtf8(group);
        for (int index = 0; index < batch.size(); index++) {
            List<?> entry = getListAt(batch, index);
            // Names and values alternate, and the key field is first, so the workload's values are at 3, 5, 7 and so
            // on.
            List<?> fields = getListAt(entry, 1);
            for (int position = 5; position < fields.size(); position += 2) {
                verifier.verifyValue((byte[]) fields.get(position));
            }
            verifier.verifyRecord((byte[]) fields.get(3));
            ackArguments[2 + index] = (byte[]) entry.getFirst();
        }
        return ackArguments;
    }

    private static List<?> getListAt(List<?> reply, int index) {
        return (List<?>) reply.get(index);
    }

    private byte[][] buildXaddArguments(int recordIndex) {
        byte[][] arguments = encoder.encodeFields(recordIndex, 2);
        arguments[0] = STREAM_BYTES;
        arguments[1] = AUTO_GENERATED_ID;
        return arguments;
    }

    private Jedis connect() {
        return new Jedis(
                HostAndPort.from(server.address()),
                DefaultJedisClientConfig.builder()
                        .protocol(RedisProtocol.RESP2)
                        .timeoutMillis(TIMEOUT_MILLIS)
                        .build());
    }
}
