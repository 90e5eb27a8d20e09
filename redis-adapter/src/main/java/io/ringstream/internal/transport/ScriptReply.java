package io.ringstream.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.internal.metadata.Position;
import java.util.Iterator;
import java.util.List;

/** A cursor over a script's reply. Each {@code read} method consumes the values that it returns. */
public final class ScriptReply {
    private final Iterator<Object> values;

    /** @param values the reply, as a flat list of {@code Long} and {@code byte[]} values */
    public ScriptReply(List<Object> values) {
        this.values = values.iterator();
    }

    /** {@return whether a value remains} */
    public boolean hasMore() {
        return values.hasNext();
    }

    /** {@return the next value, which is an integer or a decimal string} */
    public long readLong() {
        Object value = values.next();
        return value instanceof Long number ? number : Long.parseLong(new String((byte[]) value, UTF_8));
    }

    /** {@return whether the next value is 1} */
    public boolean readBoolean() {
        return readLong() == 1;
    }

    /** {@return the next two values, as a position's milliseconds and offset} */
    public Position readPosition() {
        return new Position(readLong(), readLong());
    }

    /** {@return the next value, which is a binary string} */
    public byte[] readBytes() {
        return (byte[]) values.next();
    }

    /** {@return the next value, decoded as UTF-8} */
    public String readString() {
        return new String(readBytes(), UTF_8);
    }
}
