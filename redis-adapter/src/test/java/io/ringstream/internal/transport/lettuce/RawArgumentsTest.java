package io.ringstream.internal.transport.lettuce;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.ringstream.internal.transport.ByteSlice;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class RawArgumentsTest {
    @Test
    void encodingMatchesLettuce() {
        var random = new Random(1);
        List<ByteSlice> slices = new ArrayList<>();
        var lettuceArguments = new CommandArgs<>(ByteArrayCodec.INSTANCE);
        for (int length : new int[] {0, 1, 9, 10, 99, 100, 101, 65_536, 1_000_000}) {
            var slice = new ByteSlice(new byte[length + 5], 3, length);
            random.nextBytes(slice.array());
            slices.add(slice);
            lettuceArguments.add(slice.toBytes());

            assertEquals(encode(lettuceArguments), encode(new RawArguments(slices)));
        }
    }

    private static ByteBuf encode(CommandArgs<byte[], byte[]> arguments) {
        ByteBuf buffer = Unpooled.buffer();
        new Command<>(CommandType.EVALSHA, new ScriptReplyOutput(), arguments).encode(buffer);
        return buffer;
    }
}
