package io.ringstream.simulation.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.ringstream.internal.transport.Script;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.luaj.vm2.Buffer;
import org.luaj.vm2.Globals;
import org.luaj.vm2.LuaError;
import org.luaj.vm2.LuaString;
import org.luaj.vm2.LuaTable;
import org.luaj.vm2.LuaValue;
import org.luaj.vm2.Varargs;
import org.luaj.vm2.lib.VarArgFunction;
import org.luaj.vm2.lib.jse.JsePlatform;

/**
 * Runs the real scripts as Redis does. Redis embeds Lua 5.1 and LuaJ implements 5.2, so this class adapts the
 * differences.
 */
public final class Lua {
    private final Globals globals = JsePlatform.standardGlobals();
    private final Map<Script, LuaValue> compiledScripts = new HashMap<>();
    private final BiFunction<Script, String, String> sourceTransformer;
    private Function<List<String>, Object> commandExecutor;

    public Lua() {
        this((script, source) -> source);
    }

    /** Creates an interpreter that runs each script as {@code sourceTransformer} rewrites it. */
    public Lua(BiFunction<Script, String, String> sourceTransformer) {
        this.sourceTransformer = sourceTransformer;
        globals.set("unpack", globals.get("table").get("unpack"));
        globals.get("string").set("format", toFunction(Lua::formatString));
        var redis = new LuaTable();
        redis.set("call", toFunction(this::callCommand));
        redis.set("acl_check_cmd", toFunction(_ -> LuaValue.TRUE));
        globals.set("redis", redis);
        var struct = new LuaTable();
        struct.set("pack", toFunction(Lua::packDoubles));
        struct.set("unpack", toFunction(Lua::unpackDoubles));
        globals.set("struct", struct);
    }

    /** Returns the reply of {@code script} as a flat list of Long and byte[] values. */
    List<Object> runScript(
            Script script, List<byte[]> keys, List<byte[]> arguments, Function<List<String>, Object> commandExecutor) {
        this.commandExecutor = commandExecutor;
        globals.set("KEYS", toTable(keys));
        globals.set("ARGV", toTable(arguments));
        LuaValue reply;
        try {
            reply = compiledScripts.computeIfAbsent(script, this::compileScript).call();
        } catch (LuaError error) {
            LuaValue thrown = error.getMessageObject();
            throw error.getCause() instanceof ErrorReply errorReply
                    ? errorReply
                    : new ErrorReply(
                            thrown != null && thrown.istable()
                                    ? thrown.get("err").tojstring()
                                    : "ERR " + error.getMessage());
        }
        List<Object> values = new ArrayList<>();
        for (int i = 1; !reply.get(i).isnil(); i++) {
            LuaValue value = reply.get(i);
            values.add(value.type() == LuaValue.TNUMBER ? (Object) value.tolong() : toBytes(value.checkstring()));
        }
        return values;
    }

    private LuaValue compileScript(Script script) {
        return globals.load("--" + sourceTransformer.apply(script, script.getSource()), script.toString());
    }

    private Varargs callCommand(Varargs arguments) {
        List<String> command = new ArrayList<>(arguments.narg());
        for (int i = 1; i <= arguments.narg(); i++) {
            LuaString argument = arguments.checkstring(i);
            command.add(new String(argument.m_bytes, argument.m_offset, argument.m_length, ISO_8859_1));
        }
        return toLua(commandExecutor.apply(command));
    }

    /** Replaces LuaJ's {@code string.format}, which truncates {@code %d} to 32 bits. */
    private static Varargs formatString(Varargs arguments) {
        String pattern = arguments.checkjstring(1);
        var text = new Buffer();
        int argumentIndex = 2;
        for (int i = 0; i < pattern.length(); i++) {
            if (pattern.charAt(i) != '%') {
                text.append((byte) pattern.charAt(i));
                continue;
            }
            switch (pattern.charAt(++i)) {
                case 'd' -> text.append(Long.toString((long) arguments.checkdouble(argumentIndex++)));
                case 's' -> text.append(arguments.checkstring(argumentIndex++));
                default -> throw new AssertionError("the simulated node cannot format " + pattern);
            }
        }
        return text.tostring();
    }

    private static Varargs packDoubles(Varargs arguments) {
        var packed = ByteBuffer.allocate(Double.BYTES * countDoubles(arguments.checkjstring(1)));
        for (int argumentIndex = 2; packed.hasRemaining(); argumentIndex++) {
            packed.putDouble(arguments.checkdouble(argumentIndex));
        }
        return LuaString.valueUsing(packed.array());
    }

    private static Varargs unpackDoubles(Varargs arguments) {
        var packed = ByteBuffer.wrap(toBytes(arguments.checkstring(2))).position(arguments.optint(3, 1) - 1);
        var values = new LuaValue[countDoubles(arguments.checkjstring(1)) + 1];
        for (int i = 0; i < values.length - 1; i++) {
            values[i] = LuaValue.valueOf(packed.getDouble());
        }
        values[values.length - 1] = LuaValue.valueOf(packed.position() + 1);
        return LuaValue.varargsOf(values);
    }

    private static int countDoubles(String layout) {
        if (layout.charAt(0) != '>' || !layout.endsWith("d".repeat(layout.length() - 1))) {
            throw new AssertionError("the simulated node cannot pack " + layout);
        }
        return layout.length() - 1;
    }

    private static LuaValue toLua(Object reply) {
        if (reply instanceof List<?> list) {
            var table = new LuaTable(list.size(), 0);
            for (int i = 0; i < list.size(); i++) {
                table.rawset(i + 1, toLua(list.get(i)));
            }
            return table;
        }
        if (reply instanceof Long number) {
            return LuaValue.valueOf(number.doubleValue());
        }
        return reply == null ? LuaValue.FALSE : LuaString.valueUsing(((String) reply).getBytes(ISO_8859_1));
    }

    private static LuaTable toTable(List<byte[]> values) {
        var table = new LuaTable(values.size(), 0);
        for (int i = 0; i < values.size(); i++) {
            table.rawset(i + 1, LuaString.valueUsing(values.get(i)));
        }
        return table;
    }

    private static byte[] toBytes(LuaString text) {
        byte[] bytes = new byte[text.m_length];
        text.copyInto(0, bytes, 0, bytes.length);
        return bytes;
    }

    private static LuaValue toFunction(Function<Varargs, Varargs> body) {
        return new VarArgFunction() {
            @Override
            public Varargs invoke(Varargs arguments) {
                return body.apply(arguments);
            }
        };
    }
}
