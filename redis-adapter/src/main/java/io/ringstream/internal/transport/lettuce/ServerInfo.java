package io.ringstream.internal.transport.lettuce;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.internal.transport.NodeException;
import io.ringstream.internal.transport.NodeException.Kind;
import io.ringstream.internal.transport.ServerIdentity;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A parsed INFO reply.
 *
 * @param fields the values by field name
 */
public record ServerInfo(Map<String, String> fields) {
    /** Stands for a server that has not replied. */
    public static final ServerInfo EMPTY = new ServerInfo(Map.of());

    private static final int MIN_MAJOR_VERSION = 7;

    /**
     * Parses an INFO reply. Lines that are not {@code name:value} are ignored.
     *
     * @param text the reply
     * @return its fields
     */
    public static ServerInfo parse(String text) {
        Map<String, String> fields = new HashMap<>();
        text.lines()
                .map(line -> line.split(":", 2))
                .filter(nameAndValue -> nameAndValue.length == 2)
                .forEach(nameAndValue -> fields.putIfAbsent(nameAndValue[0], nameAndValue[1].strip()));
        return new ServerInfo(fields);
    }

    static ServerInfo parse(byte[] reply) {
        return parse(new String(reply, UTF_8));
    }

    /**
     * {@return the value of an INFO field; empty if the field is absent}
     *
     * @param name a field's name
     */
    public String getString(String name) {
        return fields.getOrDefault(name, "");
    }

    /**
     * {@return the value of an INFO field; 0 if it is not a number, or is absent, as some are on managed services}
     *
     * @param name a numeric field's name
     */
    public long getLong(String name) {
        String value = getString(name);
        return value.matches("\\d{1,18}") ? Long.parseLong(value) : 0;
    }

    /** {@return the product and its version, such as "Valkey 9.0.1"} */
    public String describeVersion() {
        return isValkey() ? "Valkey " + getString("valkey_version") : "Redis " + getString("redis_version");
    }

    /** {@return whether the append-only file is enabled} */
    public boolean isAofEnabled() {
        return getString("aof_enabled").equals("1");
    }

    /** {@return whether this version replays its append-only file without ACL checks; see {@link AofReplayCheck}} */
    public boolean replaysAofWithoutAclCheck() {
        return isValkey() ? isVersionAtLeast("valkey_version", 9, 1, 2) : isVersionAtLeast("redis_version", 8, 4, 4);
    }

    /** {@return whether the server runs in cluster mode} */
    public boolean isClusterMember() {
        return getMode().equals("cluster");
    }

    String getRunId() {
        return getString("run_id");
    }

    /** Throws a {@link NodeException} unless the version, mode, role and run id of the server at {@code address} suit a node. */
    void requireSuitable(String address, boolean isShard) {
        String version = getString("redis_version");
        if (!version.matches("\\d{1,4}\\..*")
                || Integer.parseInt(version.substring(0, version.indexOf('.'))) < MIN_MAJOR_VERSION) {
            throw NodeException.notExecuted(
                    address, Kind.UNSUITABLE, "runs Redis " + version + "; Redis 7 or later, or Valkey, is needed");
        }
        if (getMode().equals("sentinel")) {
            throw NodeException.notExecuted(
                    address, Kind.UNSUITABLE, "is a Sentinel; write its address as redis-sentinel://host:port#name");
        }
        if (isClusterMember() != isShard) {
            throw isShard
                    ? NodeException.notExecuted(address, Kind.UNSUITABLE, "is no longer in cluster mode")
                    : NodeException.notExecuted(
                            address,
                            Kind.CLUSTER_MEMBER,
                            "is a Redis Cluster node, and shards cannot be mixed with other nodes");
        }
        // A writable Redis replica would run every script, and lose the writes at its next full synchronization.
        if (getString("role").equals("slave")) {
            throw NodeException.fromErrorReply(address, "READONLY");
        }
        if (!getRunId().matches("\\w+")) {
            throw NodeException.notExecuted(
                    address, Kind.UNSUITABLE, "reports no run_id, so its restarts cannot be detected");
        }
    }

    ServerIdentity toIdentity() {
        return new ServerIdentity(
                getRunId(), getWithoutLeadingZeros("master_replid2"), getLong("rdb_last_load_keys_loaded") > 0);
    }

    private String getWithoutLeadingZeros(String name) {
        return getString(name).replaceFirst("^0+", "");
    }

    private String getMode() {
        return fields.getOrDefault("redis_mode", getString("server_mode"));
    }

    private boolean isValkey() {
        return fields.containsKey("valkey_version");
    }

    private boolean isVersionAtLeast(String fieldName, int... minVersion) {
        String version = getString(fieldName);
        if (!version.matches("\\d{1,4}(\\.\\d{1,4}){2}")) {
            return false;
        }
        int[] components =
                Stream.of(version.split("\\.", -1)).mapToInt(Integer::parseInt).toArray();
        return Arrays.compare(components, minVersion) >= 0;
    }
}
