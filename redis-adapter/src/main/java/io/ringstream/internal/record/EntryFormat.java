package io.ringstream.internal.record;

import io.ringstream.StreamOptions;
import io.ringstream.internal.transport.ByteSlice;
import io.ringstream.internal.transport.StreamEntry;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Converts between packed batches and a stream's Redis entries. No other code depends on the layout of an entry. */
public sealed interface EntryFormat permits PackedFormat, PlainFormat {

    /**
     * {@return the format of a stream}
     *
     * @param options the stream's options
     */
    static EntryFormat of(StreamOptions options) {
        return switch (options.format()) {
            case PACKED -> PackedFormat.INSTANCE;
            case PLAIN -> PlainFormat.INSTANCE;
        };
    }

    /**
     * Converts a batch to the entries that store it.
     *
     * @param batch a result of {@link BatchWriter#finish}
     * @return for each entry, its field names and values in alternation
     */
    List<List<ByteSlice>> encodeEntries(ByteSlice batch);

    /**
     * Converts an entry to the input of a {@link BatchReader}.
     *
     * @param entry a stored entry
     * @return the entry's records as a packed batch
     * @throws RuntimeException if the entry is malformed
     */
    byte[] decodeBatch(StreamEntry entry);

    /**
     * {@return the number of records in an entry}
     *
     * @param entry a stored entry
     */
    int countRecords(StreamEntry entry);

    /**
     * {@return the header of the batch that ends with an entry, or null if the entry is not the last of its batch}
     *
     * @param entry a stored entry
     */
    @Nullable
    BatchHeader readHeader(StreamEntry entry);

    /** {@return the maximum number of records in a batch, which bounds the time that one append blocks a server} */
    int getMaxBatchRecords();

    /** {@return the maximum number of entries that store one batch} */
    int getMaxBatchEntries();
}
