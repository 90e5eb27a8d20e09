package io.ringstream.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.ringstream.internal.transport.RedisTransport.ConnectionType;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * A Lua script. Redis scripts cannot import code, so the source is a concatenation of fragments: resources in this package,
 * each of which can use the local functions of those before it. A fragment's header names those functions, and states its keys,
 * arguments and reply.
 */
public final class Script {
    /** How Redis refers to a line of the concatenated source. */
    private static final Pattern LINE_REFERENCE = Pattern.compile("@?user_script:(\\d{1,9})");

    public static final Script DESCRIBE_NODE = load("describe_node", ConnectionType.CONTROL);
    public static final Script INITIALIZE_NODE = loadControlScript("initialize_node", "create_incarnation");
    public static final Script DECOMMISSION_NODE = load("decommission_node", ConnectionType.CONTROL);
    public static final Script WRITE_CANARY = load("write_canary", ConnectionType.CONTROL);

    public static final Script PREPARE = load("prepare", ConnectionType.CONTROL);
    public static final Script ACCEPT = load("accept", ConnectionType.CONTROL);
    public static final Script LEARN = load("learn", ConnectionType.CONTROL);
    public static final Script REGISTER_AGENT = load("register_agent", ConnectionType.CONTROL);
    public static final Script FENCE_AND_DESCRIBE = loadControlScript("fence_and_describe", "session_helpers");
    public static final Script READ_BATCH_ID = load("read_batch_id", ConnectionType.CONTROL);

    public static final Script LEASE = loadControlScript("lease", "session_helpers");
    public static final Script RENEW_SESSION = loadControlScript("renew_session", "session_helpers");
    public static final Script REPLICATE_LEASE = load("replicate_lease", ConnectionType.CONTROL);

    public static final Script ENABLE_NOTIFICATIONS = load("enable_notifications", ConnectionType.CONTROL);
    public static final Script SEEK = load("seek", ConnectionType.BULK);
    public static final Script FETCH = loadFetchScript(ConnectionType.BULK);

    /** The same script, for the connection on which a blocking read follows it. */
    public static final Script FETCH_BEFORE_LONG_POLL = loadFetchScript(ConnectionType.BLOCKING_READ);

    public static final Script CONDITIONAL_FETCH = new Script(
            "conditional_fetch", ConnectionType.BLOCKING_READ, OomPolicy.ALLOW, "read_entries", "conditional_fetch");

    public static final Script TRIM = load("trim", ConnectionType.BULK);
    public static final Script LIST_REPLICAS = load("list_replicas", ConnectionType.BULK);
    public static final Script DELETE_REPLICAS = load("delete_replicas", ConnectionType.BULK);
    public static final Script COPY_ENTRIES = loadWithHelpers("copy_entries", ConnectionType.BULK, OomPolicy.DENY);

    public static final Script APPEND_INLINE = loadAppendScript("append_inline", OomPolicy.DENY);
    public static final Script APPEND_STAGED = loadAppendScript("append_staged", OomPolicy.DENY);

    /** For a follower that is out of memory: it still stores what its head has stored, so that the batch is not left in doubt. */
    public static final Script APPEND_INLINE_ALLOWING_OOM = loadAppendScript("append_inline", OomPolicy.ALLOW);

    /** Copies the batches that a follower lacks, as part of an append. */
    public static final Script FILL_GAP = load("copy_entries", ConnectionType.WRITE);

    public static final Script PREPARE_RESTORE = loadControlScript("prepare_restore", "create_incarnation");
    public static final Script RESTORE_NODE = loadControlScript("restore_node", "check_backup_marker");

    /** Describes replicas on a server that was started from a backup, and so is no node's incarnation. */
    public static final Script DESCRIBE_BACKUP_REPLICAS =
            loadControlScript("fence_and_describe", "session_helpers", "check_backup_marker");

    /** Whether a server that has reached {@code maxmemory} runs the script. */
    private enum OomPolicy {
        ALLOW("#!lua flags=allow-oom\n"),
        DENY("#!lua\n");

        private final String shebangLine;

        OomPolicy(String shebangLine) {
            this.shebangLine = shebangLine;
        }
    }

    private final String name;
    private final ConnectionType connectionType;
    private final NavigableMap<Integer, String> fragmentNamesByFirstLine = new TreeMap<>();
    private final String source;
    private final String sha;

    private Script(String name, ConnectionType connectionType, OomPolicy oomPolicy, String... fragmentNames) {
        this.name = name;
        this.connectionType = connectionType;
        var concatenated = new StringBuilder(oomPolicy.shebangLine);
        int firstLine = 2;
        for (String fragmentName : fragmentNames) {
            String fragment = readSource(Script.class, fragmentName);
            fragmentNamesByFirstLine.put(firstLine, fragmentName);
            concatenated.append(fragment);
            firstLine += (int) fragment.lines().count();
        }
        this.source = concatenated.toString();
        this.sha = computeSha1(source);
    }

    /**
     * Reads one Lua resource.
     *
     * @param owner a class in the resource's package
     * @param name the resource's name without {@code .lua}
     * @return its text
     * @throws UncheckedIOException if the resource cannot be read
     */
    public static String readSource(Class<?> owner, String name) {
        try (InputStream input = requireNonNull(owner.getResourceAsStream(name + ".lua"), name)) {
            return new String(input.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** {@return the names of the fragments in the order of the source, without {@code .lua}} */
    public List<String> getFragmentNames() {
        return List.copyOf(fragmentNamesByFirstLine.values());
    }

    /** {@return the connection on which the script is sent} */
    public ConnectionType getConnectionType() {
        return connectionType;
    }

    /** {@return the concatenated source, for EVAL} */
    public String getSource() {
        return source;
    }

    /** {@return the SHA-1 digest of the source, for EVALSHA} */
    public String getSha() {
        return sha;
    }

    /**
     * Translates the line numbers in one of this script's errors, for example {@code user_script:131} to {@code lease.lua:12}.
     *
     * @param errorReply an error reply from Redis
     * @return the reply, with a fragment's file and line in place of each line of the concatenated source
     */
    public String translateLineNumbers(String errorReply) {
        return LINE_REFERENCE.matcher(errorReply).replaceAll(reference -> {
            int line = Integer.parseInt(reference.group(1));
            Map.Entry<Integer, String> fragment = fragmentNamesByFirstLine.floorEntry(line);
            return fragment == null
                    ? reference.group()
                    : fragment.getValue() + ".lua:" + (line - fragment.getKey() + 1);
        });
    }

    @Override
    public String toString() {
        return name;
    }

    private static Script load(String name, ConnectionType connectionType) {
        return loadWithHelpers(name, connectionType, OomPolicy.ALLOW);
    }

    private static Script loadWithHelpers(String name, ConnectionType connectionType, OomPolicy oomPolicy) {
        return new Script(name, connectionType, oomPolicy, "check_incarnation", "replica_state", "helpers", name);
    }

    private static Script loadFetchScript(ConnectionType connectionType) {
        return new Script(
                "fetch",
                connectionType,
                OomPolicy.ALLOW,
                "check_incarnation",
                "replica_state",
                "helpers",
                "read_entries",
                "fetch");
    }

    /** {@code precedingFragments} follow the general helpers, and precede the fragment {@code name}. */
    private static Script loadControlScript(String name, String... precedingFragments) {
        List<String> fragmentNames = new ArrayList<>(List.of("check_incarnation", "replica_state", "helpers"));
        fragmentNames.addAll(List.of(precedingFragments));
        fragmentNames.add(name);
        return new Script(name, ConnectionType.CONTROL, OomPolicy.ALLOW, fragmentNames.toArray(String[]::new));
    }

    private static Script loadAppendScript(String name, OomPolicy oomPolicy) {
        return new Script(
                name, ConnectionType.WRITE, oomPolicy, "check_incarnation", "replica_state", name, "append_core");
    }

    private static String computeSha1(String text) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-1").digest(text.getBytes(UTF_8)));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
