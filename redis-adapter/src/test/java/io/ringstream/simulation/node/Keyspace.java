package io.ringstream.simulation.node;

import io.ringstream.internal.metadata.Position;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;

/** The data of one server. Bytes are stored as Latin-1 strings, and a reply is a Long, a String, a List or null. */
public final class Keyspace {
    /** Approximate trimming removes only whole blocks. */
    private static final int BLOCK_ENTRIES = 100;

    private static final class Stream {
        final TreeMap<Position, List<String>> entries = new TreeMap<>();
        Position lastId = Position.START;
    }

    private final Map<String, String> strings = new LinkedHashMap<>();
    private final Map<String, Map<String, String>> hashes = new LinkedHashMap<>();
    private final Map<String, Stream> streams = new LinkedHashMap<>();

    /** Returns an independent copy. */
    public Keyspace copy() {
        var copy = new Keyspace();
        copy.strings.putAll(strings);
        hashes.forEach((key, hash) -> copy.hashes.put(key, new LinkedHashMap<>(hash)));
        streams.forEach((key, stream) -> {
            var streamCopy = new Stream();
            streamCopy.entries.putAll(stream.entries);
            streamCopy.lastId = stream.lastId;
            copy.streams.put(key, streamCopy);
        });
        return copy;
    }

    /** Restores the stream {@code key} from {@code snapshot}, or deletes it if the snapshot lacks it. */
    public void restoreStream(String key, Keyspace snapshot) {
        streams.compute(key, (_, _) -> snapshot.copy().streams.get(key));
    }

    /** Restores from {@code snapshot} the fields of the hash {@code key} that match {@code isRestored}. */
    public void restoreFields(String key, Predicate<String> isRestored, Keyspace snapshot) {
        Map<String, String> hash = hashes.computeIfAbsent(key, _ -> new LinkedHashMap<>());
        hash.keySet().removeIf(isRestored);
        snapshot.getHash(key).forEach((field, value) -> {
            if (isRestored.test(field)) {
                hash.put(field, value);
            }
        });
    }

    public boolean hasKey(String key) {
        return strings.containsKey(key) || hashes.containsKey(key) || streams.containsKey(key);
    }

    public Set<String> getStreamKeys() {
        return streams.keySet();
    }

    /** Returns the string at {@code key}, or null. */
    public String getString(String key) {
        return strings.get(key);
    }

    /** Returns the hash at {@code key}, which is empty if the key is missing. */
    public Map<String, String> getHash(String key) {
        return hashes.getOrDefault(key, Map.of());
    }

    /** Returns the entries of the stream at {@code key}, which are empty if the key is missing. */
    public NavigableMap<Position, List<String>> getEntries(String key) {
        Stream stream = streams.get(key);
        return stream == null ? Collections.emptyNavigableMap() : stream.entries;
    }

    Object executeCommand(List<String> command) {
        String key = command.get(1);
        List<String> arguments = command.subList(2, command.size());
        return switch (command.get(0)) {
            case "GET" -> strings.get(key);
            case "SET" -> {
                strings.put(key, arguments.get(0));
                yield "OK";
            }
            case "DEL", "UNLINK" ->
                command.stream().skip(1).filter(this::deleteKey).count();
            case "HGET" -> getHash(key).get(arguments.get(0));
            case "HMGET" -> {
                Map<String, String> hash = getHash(key);
                List<String> values = new ArrayList<>();
                arguments.forEach(field -> values.add(hash.get(field)));
                yield values;
            }
            case "HKEYS" -> List.copyOf(getHash(key).keySet());
            case "HGETALL" -> {
                List<String> fieldsAndValues = new ArrayList<>();
                getHash(key).forEach((field, value) -> Collections.addAll(fieldsAndValues, field, value));
                yield fieldsAndValues;
            }
            case "HSET" -> setFields(key, arguments);
            case "HDEL" -> deleteFields(key, arguments);
            case "XLEN" -> (long) getEntries(key).size();

            case "XADD" ->
                switch (arguments.get(0)) {
                    case "NOMKSTREAM" -> addEntry(key, arguments.subList(1, arguments.size()));
                    case "MAXLEN" ->
                        addEntryWithMaxLength(
                                Integer.parseInt(arguments.get(1)), key, arguments.subList(2, arguments.size()));
                    default -> addEntry(key, arguments);
                };
            case "XSETID" -> setLastId(key, Position.parse(arguments.get(0)));
            case "RENAMENX" -> renameIfAbsent(key, arguments.get(0));
            case "XRANGE" -> listEntries(findRange(key, arguments.get(0), arguments.get(1)), arguments);
            case "XREVRANGE" ->
                listEntries(findRange(key, arguments.get(1), arguments.get(0)).descendingMap(), arguments);
            case "XTRIM" -> trimStream(key, arguments);
            default -> throw createUnsupportedError(command);
        };
    }

    private boolean deleteKey(String key) {
        return strings.remove(key) != null || hashes.remove(key) != null || streams.remove(key) != null;
    }

    private long setFields(String key, List<String> fieldsAndValues) {
        Map<String, String> hash = hashes.computeIfAbsent(key, _ -> new LinkedHashMap<>());
        long previousSize = hash.size();
        for (int i = 0; i < fieldsAndValues.size(); i += 2) {
            hash.put(fieldsAndValues.get(i), fieldsAndValues.get(i + 1));
        }
        return hash.size() - previousSize;
    }

    private long deleteFields(String key, List<String> fields) {
        Map<String, String> hash = hashes.getOrDefault(key, new LinkedHashMap<>());
        long previousSize = hash.size();
        fields.forEach(hash::remove);
        if (hash.isEmpty()) {
            hashes.remove(key);
        }
        return previousSize - hash.size();
    }

    private long renameIfAbsent(String from, String to) {
        Stream stream = requireStream(from);
        if (streams.putIfAbsent(to, stream) != null) {
            return 0;
        }
        streams.remove(from);
        return 1;
    }

    private String setLastId(String key, Position id) {
        Stream stream = requireStream(key);
        if (!stream.entries.isEmpty() && stream.entries.lastKey().isAfter(id)) {
            throw new ErrorReply("ERR The ID specified in XSETID is smaller than the target stream top item");
        }
        stream.lastId = id;
        return "OK";
    }

    private Stream requireStream(String key) {
        if (!streams.containsKey(key)) {
            throw new ErrorReply("ERR no such key");
        }
        return streams.get(key);
    }

    private String addEntry(String key, List<String> arguments) {
        String requestedId = arguments.get(0);
        Stream stream = streams.computeIfAbsent(key, _ -> new Stream());
        Position id = Position.parse(requestedId.replace('*', '0'));
        if (requestedId.endsWith("*") && id.millis() == stream.lastId.millis()) {
            id = new Position(id.millis(), stream.lastId.offset() + 1);
        }
        if (!id.isAfter(stream.lastId)) {
            throw new ErrorReply("ERR The ID specified in XADD is equal or smaller than the target stream top item");
        }
        stream.entries.put(id, List.copyOf(arguments.subList(1, arguments.size())));
        stream.lastId = id;
        return id.toString();
    }

    private String addEntryWithMaxLength(int maxLength, String key, List<String> arguments) {
        String id = addEntry(key, arguments);
        while (getEntries(key).size() > maxLength) {
            getEntries(key).pollFirstEntry();
        }
        return id;
    }

    private NavigableMap<Position, List<String>> findRange(String key, String start, String end) {
        Position from = start.equals("-") ? Position.START : parseBound(start, 0);
        Position to = end.equals("+") ? Position.END : parseBound(end, Long.MAX_VALUE);
        return from.isAfter(to)
                ? Collections.emptyNavigableMap()
                : getEntries(key).subMap(from, !start.startsWith("("), to, !end.startsWith("("));
    }

    private static Position parseBound(String bound, long defaultOffset) {
        String id = bound.replace("(", "");
        return id.contains("-") ? Position.parse(id) : new Position(Long.parseLong(id), defaultOffset);
    }

    /** The arguments are two bounds, and optionally {@code COUNT n}. */
    private static List<Object> listEntries(Map<Position, List<String>> range, List<String> arguments) {
        return range.entrySet().stream()
                .limit(arguments.size() > 2 ? Long.parseLong(arguments.get(3)) : Long.MAX_VALUE)
                .<Object>map(entry -> List.of(entry.getKey().toString(), entry.getValue()))
                .toList();
    }

    /** The arguments are {@code MINID id} or {@code MINID ~ id LIMIT n}. */
    private long trimStream(String key, List<String> arguments) {
        if (!arguments.get(0).equals("MINID")) {
            throw createUnsupportedError(arguments);
        }
        boolean approximate = arguments.get(1).equals("~");
        NavigableMap<Position, List<String>> entries = getEntries(key);
        long count = entries.headMap(Position.parse(arguments.get(approximate ? 2 : 1)))
                .size();
        if (approximate) {
            count = Math.min(count, Long.parseLong(arguments.get(4))) / BLOCK_ENTRIES * BLOCK_ENTRIES;
        }
        for (long remaining = count; remaining > 0; remaining--) {
            entries.pollFirstEntry();
        }
        return count;
    }

    private static AssertionError createUnsupportedError(List<String> command) {
        return new AssertionError("the simulated node does not implement " + command + "; add it to Keyspace");
    }
}
