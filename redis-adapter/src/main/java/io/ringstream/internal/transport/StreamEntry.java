package io.ringstream.internal.transport;

import io.ringstream.internal.metadata.Position;
import java.util.List;

/**
 * One entry of a Redis stream.
 *
 * @param id the entry id
 * @param fieldsAndValues field names and their values, alternating
 */
public record StreamEntry(Position id, List<byte[]> fieldsAndValues) {
    /** The heap size of an array beyond its content. It makes a byte limit bound the number of small fields too. */
    public static final int ARRAY_OVERHEAD_BYTES = 48;

    /** {@return the approximate heap size of this entry} */
    public int estimateHeapBytes() {
        return countPayloadBytes() + fieldsAndValues.size() * ARRAY_OVERHEAD_BYTES;
    }

    /** {@return the total length of the field names and values, which a replica's state and its size index count} */
    public int countPayloadBytes() {
        int bytes = 0;
        for (byte[] element : fieldsAndValues) {
            bytes += element.length;
        }
        return bytes;
    }
}
