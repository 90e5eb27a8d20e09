package io.ringstream.internal.transport.lettuce;

import static io.ringstream.internal.transport.lettuce.RawArguments.getMaxEncodedBytes;
import static io.ringstream.internal.transport.lettuce.RawArguments.toArgument;
import static io.ringstream.internal.transport.lettuce.RawArguments.writeArguments;
import static io.ringstream.internal.transport.lettuce.RawArguments.writeCommand;

import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandHandler;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.CommandWrapper;
import io.lettuce.core.protocol.RedisCommand;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.ringstream.internal.transport.ByteSlice;
import io.ringstream.internal.transport.ScriptCall.StagedEntries;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;

/**
 * The transaction of a staged append as one Lettuce command: MULTI, the script, each batch's XADDs and RENAMENX, and EXEC. So it
 * is encoded completely or not at all, and an entry needs no buffer, promise or future of its own.
 */
final class StagedAppendCommand extends Command<byte[], byte[], List<Object>> {
    private static final List<ByteSlice> MULTI = List.of(toArgument("MULTI"));
    private static final List<ByteSlice> EXEC = List.of(toArgument("EXEC"));
    private static final ByteSlice XADD = toArgument("XADD");
    private static final ByteSlice NOMKSTREAM = toArgument("NOMKSTREAM");
    private static final ByteSlice RENAMENX = toArgument("RENAMENX");

    private final List<ByteSlice> evalArguments;
    private final List<StagedEntries> batches;

    StagedAppendCommand(CommandType evalType, List<ByteSlice> evalArguments, List<StagedEntries> batches) {
        // Lettuce would replace the output of a command whose type is EXEC.
        super(evalType, new StagedAppendOutput());
        this.evalArguments = evalArguments;
        this.batches = batches;
    }

    @Override
    public void encode(ByteBuf buffer) {
        List<ByteSlice> evalName = List.of(toArgument(getType()));
        int maxBytes = getMaxEncodedBytes(MULTI)
                + getMaxEncodedBytes(evalName)
                + getMaxEncodedBytes(evalArguments)
                + batches.stream()
                        .mapToInt(StagedAppendCommand::getMaxBatchBytes)
                        .sum()
                + getMaxEncodedBytes(EXEC);
        RawArguments.writeThroughView(buffer, maxBytes, view -> {
            writeCommand(view, MULTI, 0);
            writeCommand(view, evalName, evalArguments.size());
            writeArguments(view, evalArguments);
            batches.forEach(batch -> writeBatch(view, batch));
            writeCommand(view, EXEC, 0);
        });
    }

    /** Counts the replies before that of EXEC: one each for MULTI, the script, an XADD and a RENAMENX. */
    private int countIntermediateReplies() {
        return 2
                + batches.stream().mapToInt(batch -> batch.entries().size() + 1).sum();
    }

    private static void writeBatch(ByteBuffer buffer, StagedEntries batch) {
        // Consecutive entries with the same number of elements have the same XADD prefix, so it is encoded once.
        byte[] encodedPrefix = {};
        int elementCount = -1;
        for (List<ByteSlice> fieldsAndValues : batch.entries()) {
            if (fieldsAndValues.size() == elementCount) {
                buffer.put(encodedPrefix);
            } else {
                int prefixOffset = buffer.position();
                elementCount = fieldsAndValues.size();
                writeCommand(buffer, createXaddPrefix(batch), elementCount);
                encodedPrefix = new byte[buffer.position() - prefixOffset];
                buffer.get(prefixOffset, encodedPrefix);
            }
            writeArguments(buffer, fieldsAndValues);
        }
        writeCommand(buffer, createRenameCommand(batch), 0);
    }

    private static int getMaxBatchBytes(StagedEntries batch) {
        int bytes = batch.entries().size() * getMaxEncodedBytes(createXaddPrefix(batch))
                + getMaxEncodedBytes(createRenameCommand(batch));
        for (List<ByteSlice> fieldsAndValues : batch.entries()) {
            bytes += getMaxEncodedBytes(fieldsAndValues);
        }
        return bytes;
    }

    private static List<ByteSlice> createXaddPrefix(StagedEntries batch) {
        return List.of(XADD, batch.stagingKey(), NOMKSTREAM, batch.entryId());
    }

    private static List<ByteSlice> createRenameCommand(StagedEntries batch) {
        return List.of(RENAMENX, batch.stagingKey(), batch.replicaKey());
    }

    /** Lettuce matches each reply to one command, so this handler queues a placeholder command for each intermediate reply. */
    static final class IntermediateReplyHandler extends ChannelOutboundHandlerAdapter {
        @Override
        public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
            if (message instanceof RedisCommand<?, ?, ?> command
                    && CommandWrapper.unwrap(command) instanceof StagedAppendCommand append) {
                var placeholder = new Command<>(CommandType.XADD, append.getOutput());
                context.pipeline()
                        .get(CommandHandler.class)
                        .getStack()
                        .addAll(Collections.nCopies(append.countIntermediateReplies(), placeholder));
            }
            var _ = context.write(message, promise);
        }
    }
}
