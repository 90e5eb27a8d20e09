package io.ringstream.internal.transport.lettuce;

import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandType;
import io.ringstream.internal.transport.ByteSlice;
import java.util.List;

/**
 * A request on a {@link RedisConnection}. Its command is created only when it is sent, since a script needs the run id.
 *
 * @param <T> the type of the decoded reply
 */
interface RedisRequest<T> {
    /** Returns a request that does not depend on the run id. */
    static <T> RedisRequest<T> of(
            CommandType type, CommandOutput<byte[], byte[], T> output, List<ByteSlice> arguments) {
        return _ -> new Command<>(type, output, new RawArguments(arguments));
    }

    Command<byte[], byte[], T> createCommand(String runId);

    /** Returns the approximate size of the request, or 0 if it is always small. It extends the request's timeout. */
    default long countBytes() {
        return 0;
    }

    /** Returns an error reply to this request in the form in which it is reported. */
    default String translateError(String errorReply) {
        return errorReply;
    }
}
