package io.ringstream.internal.transport.lettuce;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.CommandOutput;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decodes the replies to all commands of a {@link StagedAppendCommand}. It keeps the integers, of which the script's come first,
 * and the first error, which is the cause of any others.
 */
final class StagedAppendOutput extends CommandOutput<byte[], byte[], List<Object>> {
    StagedAppendOutput() {
        super(ByteArrayCodec.INSTANCE, new ArrayList<>());
    }

    @Override
    public void set(@Nullable ByteBuffer ignoredString) {}

    @Override
    public void set(long number) {
        output.add(number);
    }

    @Override
    public void setError(ByteBuffer error) {
        String message = US_ASCII.decode(error).toString();
        // RENAMENX fails with "no such key" for a batch that the script rejected: it has no staging key.
        if (!hasError() && !message.equals("ERR no such key")) {
            // Once the script has replied, the prefix makes NodeException.mayHaveExecuted true for any error.
            setError(output.isEmpty() ? message : "ERR after its script had run: " + message);
        }
    }
}
