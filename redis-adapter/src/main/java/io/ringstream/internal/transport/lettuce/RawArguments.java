package io.ringstream.internal.transport.lettuce;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.CommandArgs;
import io.netty.buffer.ByteBuf;
import io.ringstream.internal.transport.ByteSlice;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;

/**
 * A command's arguments, encoded as RESP directly into a buffer of sufficient size. Lettuce's own class wraps each argument in
 * an object and grows the buffer by copying, which costs more than the rest of a publish.
 */
final class RawArguments extends CommandArgs<byte[], byte[]> {
    /** A type byte, ten digits and two line terminators. */
    private static final int MAX_FRAMING_BYTES = 15;

    private static final short CRLF = '\r' << 8 | '\n';

    private final List<ByteSlice> arguments;

    RawArguments(List<ByteSlice> arguments) {
        super(ByteArrayCodec.INSTANCE);
        this.arguments = arguments;
    }

    @Override
    public int count() {
        return arguments.size();
    }

    @Override
    public void encode(ByteBuf buffer) {
        writeThroughView(buffer, getMaxEncodedBytes(arguments), view -> writeArguments(view, arguments));
    }

    /** Returns the string form of {@code value} in UTF-8. */
    static ByteSlice toArgument(Object value) {
        return ByteSlice.of(value.toString().getBytes(UTF_8));
    }

    /** Lets {@code writer} append up to {@code maxBytes} through an NIO view, whose writes have fewer checks than Netty's. */
    static void writeThroughView(ByteBuf buffer, int maxBytes, Consumer<ByteBuffer> writer) {
        ByteBuffer view = buffer.ensureWritable(maxBytes)
                .nioBuffer(buffer.writerIndex(), maxBytes)
                .slice();
        writer.accept(view);
        buffer.writerIndex(buffer.writerIndex() + view.position());
    }

    /** Returns an upper bound for the encoded size of {@code arguments}, including an array header. */
    static int getMaxEncodedBytes(List<ByteSlice> arguments) {
        int bytes = MAX_FRAMING_BYTES;
        for (int index = 0; index < arguments.size(); index++) {
            bytes += arguments.get(index).length() + MAX_FRAMING_BYTES;
        }
        return bytes;
    }

    /** Writes a command's name and first arguments. The caller writes {@code remainingArgumentCount} more. */
    static void writeCommand(ByteBuffer buffer, List<ByteSlice> nameAndArguments, int remainingArgumentCount) {
        writeHeader(buffer, '*', nameAndArguments.size() + remainingArgumentCount);
        writeArguments(buffer, nameAndArguments);
    }

    static void writeArguments(ByteBuffer buffer, List<ByteSlice> arguments) {
        for (int index = 0; index < arguments.size(); index++) {
            ByteSlice argument = arguments.get(index);
            writeHeader(buffer, '$', argument.length());
            buffer.put(argument.array(), argument.offset(), argument.length()).putShort(CRLF);
        }
    }

    private static void writeHeader(ByteBuffer buffer, char type, int length) {
        writeDecimal(buffer.put((byte) type), length);
        buffer.putShort(CRLF);
    }

    private static void writeDecimal(ByteBuffer buffer, int number) {
        if (number >= 10) {
            writeDecimal(buffer, number / 10);
        }
        buffer.put((byte) ('0' + number % 10));
    }
}
