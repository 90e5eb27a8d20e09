package io.ringstream.it;

import io.ringstream.testkit.RedisServer;

/** Reads the contents of a server directly, without a Ringstream client. */
public final class RedisInspector {

    private RedisInspector() {}

    /** Counts the entries of all Redis streams. The plain format has one entry per record and replica. */
    public static long countEntries(RedisServer server) {
        return sumOverStreams(server, "total = total + redis.call('XLEN', key)");
    }

    /**
     * Sums the lengths of all fields and values. MEMORY USAGE is unsuitable because it differs between server versions.
     */
    public static long countBytes(RedisServer server) {
        return sumOverStreams(server, """
                for _, entry in ipairs(redis.call('XRANGE', key, '-', '+')) do
                  for _, value in ipairs(entry[2]) do total = total + #value end
                end""");
    }

    private static long sumOverStreams(RedisServer server, String luaStatement) {
        return Long.parseLong(server.call("EVAL", """
            local total = 0
            for _, key in ipairs(redis.call('KEYS', '*')) do
              if redis.call('TYPE', key).ok == 'stream' and not string.find(key, ':sizes$') then %s end
            end
            return total""".formatted(luaStatement), "0"));
    }
}
