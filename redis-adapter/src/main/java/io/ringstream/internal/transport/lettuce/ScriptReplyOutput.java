package io.ringstream.internal.transport.lettuce;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decodes a script's reply into a flat list of {@code Long} and {@code byte[]} values. */
final class ScriptReplyOutput extends CommandOutput<byte[], byte[], List<Object>> {
    ScriptReplyOutput() {
        super(ByteArrayCodec.INSTANCE, new ArrayList<>());
    }

    @Override
    public void set(@Nullable ByteBuffer bytes) {
        output.add(codec.decodeValue(bytes));
    }

    @Override
    public void set(long number) {
        output.add(number);
    }
}
