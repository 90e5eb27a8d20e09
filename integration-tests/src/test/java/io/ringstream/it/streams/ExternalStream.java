package io.ringstream.it.streams;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.RedisStream;
import io.ringstream.testkit.RedisServer;
import java.util.ArrayList;
import java.util.List;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Protocol;

/** An ordinary Redis stream on a server outside the cluster: the source of an import or the target of an export. */
record ExternalStream(RedisServer server, String name) {
    RedisStream toRedisStream() {
        return toRedisStream("customer");
    }

    RedisStream toRedisStream(String keyField) {
        return new RedisStream(server.uri(), name, keyField);
    }

    /**
     * Adds entries {@code from} to {@code to - 1}. Entry n has the id n+1-0 and the key of {@link
     * SequencedRecords#getKey}.
     */
    ExternalStream add(int from, int to) {
        server.call(
                "EVAL",
                "for n = tonumber(ARGV[1]), ARGV[2] - 1 do"
                        + " redis.call('XADD', KEYS[1], (n + 1) .. '-0', 'customer', 'key-' .. n % ARGV[3], 'n', n) end",
                "1",
                name,
                "" + from,
                "" + to,
                "" + SequencedRecords.KEY_COUNT);
        return this;
    }

    /** Reads {@code count} entries as {@code group}, and acknowledges all delivered entries except {@code pending}. */
    void consume(String group, int count, Integer... pending) {
        if (!server.callForList("XINFO", "GROUPS", name).contains(group)) {
            server.call("XGROUP", "CREATE", name, group, "0");
        }
        server.callForList("XREADGROUP", "GROUP", group, "c", "COUNT", "" + count, "STREAMS", name, ">");
        List<String> ackCommand = new ArrayList<>(List.of("XACK", name, group));
        server.callForList("XPENDING", name, group, "-", "+", "1000000").stream()
                .filter(element -> element.endsWith("-0"))
                .filter(id -> !List.of(pending).contains(Integer.parseInt(id.replace("-0", "")) - 1))
                .forEach(ackCommand::add);
        if (ackCommand.size() > 3) {
            server.call(ackCommand.toArray(String[]::new));
        }
    }

    /** Adds an entry. Each char of {@code fieldsAndValues} represents one byte. */
    void addRaw(List<String> fieldsAndValues) {
        List<byte[]> arguments = new ArrayList<>(List.of(name.getBytes(UTF_8), new byte[] {'*'}));
        fieldsAndValues.forEach(element -> arguments.add(element.getBytes(ISO_8859_1)));
        sendCommand(Protocol.Command.XADD, arguments);
    }

    /** Returns the fields and values of each entry, encoded as for {@link #addRaw}. */
    List<List<String>> readRawEntries() {
        List<?> entries = (List<?>)
                sendCommand(Protocol.Command.XRANGE, List.of(name.getBytes(UTF_8), new byte[] {'-'}, new byte[] {'+'}));
        return entries.stream()
                .map(entry -> ((List<?>) ((List<?>) entry).get(1))
                        .stream()
                                .map(element -> new String((byte[]) element, ISO_8859_1))
                                .toList())
                .toList();
    }

    private Object sendCommand(Protocol.Command command, List<byte[]> arguments) {
        try (var connection = new Connection("127.0.0.1", server.port())) {
            connection.connect();
            connection.setSoTimeout(30_000);
            connection.sendCommand(command, arguments.toArray(byte[][]::new));
            return connection.getOne();
        }
    }
}
