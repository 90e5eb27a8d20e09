package io.ringstream.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.internal.metadata.Position;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;

/** One invocation of a script. Keys and arguments are added in the order in which the script reads them. */
public final class ScriptCall {
    /**
     * Entries that plain commands add to a replica after the script, in the same transaction. See append_staged.lua.
     *
     * @param stagingKey the key to which the script renames the replica if it accepts the batch
     * @param replicaKey the key to which the replica is renamed back
     * @param entryId the id argument of each XADD
     * @param entries each entry's field names and values, alternating
     */
    public record StagedEntries(
            ByteSlice stagingKey, ByteSlice replicaKey, ByteSlice entryId, List<List<ByteSlice>> entries) {}

    private static final byte[][] ENCODED_SMALL_NUMBERS =
            LongStream.range(0, 64).mapToObj(ScriptCall::encodeDecimal).toArray(byte[][]::new);

    private final Script script;
    private final List<byte[]> keys = new ArrayList<>();
    private final List<byte[]> arguments = new ArrayList<>();
    private List<StagedEntries> stagedEntries = List.of();

    /** @param script the script to run */
    public ScriptCall(Script script) {
        this.script = script;
    }

    /**
     * Encodes entries as the arguments of append_inline.lua. Consecutive entries with the same field names send those names
     * once, because each argument costs the server CPU time.
     *
     * @param entries each entry's field names and values, alternating
     * @return the arguments
     */
    public static List<byte[]> encodeEntries(List<List<ByteSlice>> entries) {
        List<byte[]> encoded = new ArrayList<>();
        for (int runStart = 0, runEnd; runStart < entries.size(); runStart = runEnd) {
            List<ByteSlice> firstEntry = entries.get(runStart);
            runEnd = runStart + 1;
            while (runEnd < entries.size() && haveSameFieldNames(firstEntry, entries.get(runEnd))) {
                runEnd++;
            }
            if (entries.size() > 1) {
                encoded.add(encodeDecimal(firstEntry.size()));
            }
            firstEntry.forEach(element -> encoded.add(element.toBytes()));
            int repeatCount = runEnd - runStart - 1;
            if (repeatCount > 0) {
                encoded.add(encodeDecimal(-repeatCount));
            }
            for (int entryIndex = runStart + 1; entryIndex < runEnd; entryIndex++) {
                List<ByteSlice> entry = entries.get(entryIndex);
                for (int valueIndex = 1; valueIndex < entry.size(); valueIndex += 2) {
                    encoded.add(entry.get(valueIndex).toBytes());
                }
            }
        }
        return encoded;
    }

    /**
     * Adds a key.
     *
     * @param key the next key
     * @return this call
     */
    public ScriptCall addKey(String key) {
        return addKey(key.getBytes(UTF_8));
    }

    /**
     * Adds a key.
     *
     * @param key the next key, already encoded
     * @return this call
     */
    public ScriptCall addKey(byte[] key) {
        keys.add(key);
        return this;
    }

    /**
     * Adds an argument.
     *
     * @param bytes the next argument
     * @return this call
     */
    public ScriptCall addArgument(byte[] bytes) {
        arguments.add(bytes);
        return this;
    }

    /**
     * Adds a string argument.
     *
     * @param text the next argument, which is sent as UTF-8
     * @return this call
     */
    public ScriptCall addArgument(String text) {
        return addArgument(text.getBytes(UTF_8));
    }

    /**
     * Adds a numeric argument.
     *
     * @param number the next argument, which is sent in decimal
     * @return this call
     */
    public ScriptCall addArgument(long number) {
        boolean isCached = number >= 0 && number < ENCODED_SMALL_NUMBERS.length;
        return addArgument(isCached ? ENCODED_SMALL_NUMBERS[(int) number] : encodeDecimal(number));
    }

    /**
     * Adds a position.
     *
     * @param position the next two arguments: its milliseconds and its offset
     * @return this call
     */
    public ScriptCall addArgument(Position position) {
        return addArgument(position.millis()).addArgument(position.offset());
    }

    /**
     * Adds several arguments.
     *
     * @param values the next arguments
     * @return this call
     */
    public ScriptCall addArguments(List<byte[]> values) {
        arguments.addAll(values);
        return this;
    }

    /**
     * Adds one argument that {@code struct.unpack} reads as big-endian doubles.
     *
     * @param numbers the numbers, which are exact up to 2^53
     * @return this call
     */
    public ScriptCall addPackedNumbers(long... numbers) {
        ByteBuffer packed = ByteBuffer.allocate(Double.BYTES * numbers.length);
        for (long number : numbers) {
            packed.putDouble((double) number);
        }
        return addArgument(packed.array());
    }

    /**
     * Adds a stream entry as arguments: the number of its elements, and then each element.
     *
     * @param fieldsAndValues the entry's field names and values, alternating
     * @return this call
     */
    public ScriptCall addEntry(List<byte[]> fieldsAndValues) {
        return addArgument(fieldsAndValues.size()).addArguments(fieldsAndValues);
    }

    /**
     * Adds {@link StagedEntries}, which makes this call a transaction.
     *
     * @param stagingKey the replica's staging key
     * @param replicaKey the replica's key
     * @param entryId the id argument of each XADD
     * @param entries each entry's field names and values, alternating
     * @return this call
     */
    public ScriptCall addStagedEntries(
            byte[] stagingKey, byte[] replicaKey, String entryId, List<List<ByteSlice>> entries) {
        if (stagedEntries.isEmpty()) {
            stagedEntries = new ArrayList<>();
        }
        stagedEntries.add(new StagedEntries(
                ByteSlice.of(stagingKey), ByteSlice.of(replicaKey), ByteSlice.of(entryId.getBytes(UTF_8)), entries));
        return this;
    }

    /**
     * Prepends the key and the argument of check_incarnation.lua.
     *
     * @param markerKey the marker's key
     * @param expectedMarker the marker that the server must have
     * @return a new call; this one is unchanged
     */
    public ScriptCall withMarker(String markerKey, String expectedMarker) {
        ScriptCall prefixed = new ScriptCall(script).addKey(markerKey).addArgument(expectedMarker);
        prefixed.keys.addAll(keys);
        prefixed.arguments.addAll(arguments);
        prefixed.stagedEntries = stagedEntries;
        return prefixed;
    }

    /**
     * Decides whether the staged entries are sent. They are omitted if the server has restarted: the script then fails its
     * incarnation check, but a replayed append-only file may have left a staging key to which the entries would be added.
     *
     * @param runId the run id of the server on the connection
     * @return true if this call has staged entries, and its expected marker has that run id
     */
    public boolean isTransactionFor(String runId) {
        return !stagedEntries.isEmpty() && new String(arguments.getFirst(), UTF_8).endsWith(runId);
    }

    /** {@return the script to run} */
    public Script getScript() {
        return script;
    }

    /** {@return the keys, which the caller must not modify} */
    public List<byte[]> getKeys() {
        return keys;
    }

    /** {@return the arguments, which the caller must not modify} */
    public List<byte[]> getArguments() {
        return arguments;
    }

    /** {@return the staged entries of each batch, which the caller must not modify} */
    public List<StagedEntries> getStagedEntries() {
        return stagedEntries;
    }

    private static boolean haveSameFieldNames(List<ByteSlice> entry, List<ByteSlice> otherEntry) {
        boolean isSame = entry.size() == otherEntry.size();
        for (int nameIndex = 0; isSame && nameIndex < entry.size(); nameIndex += 2) {
            isSame = entry.get(nameIndex).contentEquals(otherEntry.get(nameIndex));
        }
        return isSame;
    }

    private static byte[] encodeDecimal(long number) {
        return Long.toString(number).getBytes(UTF_8);
    }

    /**
     * Maps this call to a node on a Redis Cluster.
     *
     * @param tag the node's hash tag
     * @return a copy in which every key has the tag
     */
    public ScriptCall withKeyTag(KeyTag tag) {
        var tagged = new ScriptCall(script);
        keys.forEach(key -> tagged.keys.add(tag.addTo(key)));
        tagged.arguments.addAll(arguments);
        tagged.stagedEntries = stagedEntries.stream()
                .map(staged -> new StagedEntries(
                        ByteSlice.of(tag.addTo(staged.stagingKey().toBytes())),
                        ByteSlice.of(tag.addTo(staged.replicaKey().toBytes())),
                        staged.entryId(),
                        staged.entries()))
                .toList();
        return tagged;
    }
}
