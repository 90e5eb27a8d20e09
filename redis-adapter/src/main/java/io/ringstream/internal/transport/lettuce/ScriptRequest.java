package io.ringstream.internal.transport.lettuce;

import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandType;
import io.ringstream.internal.transport.ByteSlice;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import java.util.ArrayList;
import java.util.List;

/**
 * The request that runs a script.
 *
 * @param call the script with its keys and arguments
 * @param includeSource true to send EVAL, and false to send EVALSHA
 */
record ScriptRequest(ScriptCall call, boolean includeSource) implements RedisRequest<List<Object>> {
    @Override
    public Command<byte[], byte[], List<Object>> createCommand(String runId) {
        Script script = call.getScript();
        List<ByteSlice> arguments =
                new ArrayList<>(call.getKeys().size() + call.getArguments().size() + 3);
        arguments.add(RawArguments.toArgument(includeSource ? script.getSource() : script.getSha()));
        arguments.add(RawArguments.toArgument(call.getKeys().size()));
        call.getKeys().forEach(key -> arguments.add(ByteSlice.of(key)));
        arguments.add(RawArguments.toArgument(runId));
        call.getArguments().forEach(argument -> arguments.add(ByteSlice.of(argument)));
        CommandType type = includeSource ? CommandType.EVAL : CommandType.EVALSHA;
        return call.isTransactionFor(runId)
                ? new StagedAppendCommand(type, arguments, call.getStagedEntries())
                : new Command<>(type, new ScriptReplyOutput(), new RawArguments(arguments));
    }

    @Override
    public long countBytes() {
        return call.getArguments().stream()
                        .mapToLong(argument -> argument.length)
                        .sum()
                + call.getStagedEntries().stream()
                        .flatMap(staged -> staged.entries().stream())
                        .flatMap(List::stream)
                        .mapToLong(ByteSlice::length)
                        .sum();
    }

    @Override
    public String translateError(String errorReply) {
        return call.getScript().translateLineNumbers(errorReply);
    }
}
