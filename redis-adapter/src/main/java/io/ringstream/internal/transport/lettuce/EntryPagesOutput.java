package io.ringstream.internal.transport.lettuce;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.StreamEntry;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decodes the reply of XRANGE, XREVRANGE or XREAD into a page for each key. Redis cannot limit a reply's bytes, so the entries
 * that start after {@code maxBytes} are discarded.
 */
final class EntryPagesOutput extends CommandOutput<byte[], byte[], Map<String, EntryPage>> {
    /** The reply of a range command names no key, so its page is stored under this one. */
    private static final String RANGE_KEY = "";

    /** The element of the reply that comes next. */
    private enum State {
        KEY,
        ENTRY_COUNT,
        ENTRY_ID,
        FIELDS_AND_VALUES
    }

    private final int maxEntries;
    private State state;
    private long remainingBytes;

    private String key = RANGE_KEY;
    private List<StreamEntry> entries = new ArrayList<>();
    private int remainingEntryCount;
    private boolean isTruncated;

    private Position entryId = Position.START;
    private int remainingElementCount;

    /** Null while the current entry is being discarded. */
    private @Nullable List<byte[]> fieldsAndValues;

    private EntryPagesOutput(State initialState, int maxEntries, int maxBytes) {
        super(ByteArrayCodec.INSTANCE, new LinkedHashMap<>());
        this.state = initialState;
        this.maxEntries = maxEntries;
        this.remainingBytes = maxBytes;
    }

    static EntryPagesOutput forXread(int maxEntries, int maxBytes) {
        return new EntryPagesOutput(State.KEY, maxEntries, maxBytes);
    }

    /** The result is read with {@link #getRangePage}. */
    static EntryPagesOutput forRange(int maxEntries, int maxBytes) {
        return new EntryPagesOutput(State.ENTRY_COUNT, maxEntries, maxBytes);
    }

    static EntryPage getRangePage(Map<String, EntryPage> result) {
        return result.getOrDefault(RANGE_KEY, EntryPage.EMPTY);
    }

    /** Receives the header of an array. */
    @Override
    public void multi(int count) {
        switch (state) {
            case KEY, ENTRY_ID -> {
                // These arrays only enclose the keys, one key with its entries, or one entry.
            }
            case ENTRY_COUNT -> {
                remainingEntryCount = count;
                isTruncated = count >= maxEntries;
                state = State.ENTRY_ID;
            }
            case FIELDS_AND_VALUES -> {
                remainingElementCount = count;
                fieldsAndValues = remainingBytes > 0 ? new ArrayList<>(count) : null;
            }
        }
    }

    /** Receives a string. */
    @Override
    public void set(@Nullable ByteBuffer bytes) {
        if (bytes == null) {
            return;
        }
        switch (state) {
            case KEY -> {
                key = UTF_8.decode(bytes).toString();
                state = State.ENTRY_COUNT;
            }
            case ENTRY_COUNT ->
                throw new IllegalStateException("expected an array of stream entries, but got a string");
            case ENTRY_ID -> {
                entryId = Position.parse(new String(codec.decodeValue(bytes), US_ASCII));
                state = State.FIELDS_AND_VALUES;
            }
            case FIELDS_AND_VALUES -> addElement(bytes);
        }
    }

    private void addElement(ByteBuffer bytes) {
        if (fieldsAndValues != null) {
            remainingBytes -= bytes.remaining() + StreamEntry.ARRAY_OVERHEAD_BYTES;
            fieldsAndValues.add(codec.decodeValue(bytes));
        }
        if (--remainingElementCount == 0) {
            finishEntry();
        }
    }

    private void finishEntry() {
        if (fieldsAndValues != null) {
            entries.add(new StreamEntry(entryId, fieldsAndValues));
        } else {
            isTruncated = true;
        }
        state = State.ENTRY_ID;
        if (--remainingEntryCount == 0) {
            output.put(key, new EntryPage(entries, isTruncated));
            entries = new ArrayList<>();
            state = State.KEY;
        }
    }
}
