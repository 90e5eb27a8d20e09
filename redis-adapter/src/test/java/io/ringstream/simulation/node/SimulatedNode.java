package io.ringstream.simulation.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.transport.ByteSlice;
import io.ringstream.internal.transport.EntryPage;
import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.internal.transport.StreamEntry;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** The keys of one node, and the execution of calls on them: a standalone server's keys, or those of one hash slot. */
public final class SimulatedNode {
    public static final long START_EPOCH_MICROS = 1_800_000_000_000_000L;

    /** The {@code slot} of a standalone server's node. */
    public static final int NO_SLOT = -1;

    /** Observes the writes and script calls of a node. */
    public interface NodeObserver {
        /** Called after {@code command} has changed the keyspace. */
        default void onWrite(SimulatedNode node, List<String> command) {}

        /** Called after a script has run. {@code reply} is a list or an {@link ErrorReply}. */
        default void onScriptReply(SimulatedNode node, ScriptCall call, Object reply) {}
    }

    /** A crash in the middle of a transaction. */
    public interface CrashPlan {
        /**
         * Returns how many of the {@code writeCount} writes reach the append-only file, or 0 to let {@code call}
         * complete.
         */
        int chooseLoggedCount(ScriptCall call, int writeCount);

        /** Stops the server process. */
        void crash();
    }

    public final SimulatedServer server;
    public final int slot;

    /** The address of {@code server}. */
    public final String address;

    private final Lua lua;
    private final List<BooleanSupplier> blockedReads = new ArrayList<>();
    private NodeObserver observer = new NodeObserver() {};
    private Keyspace keyspace = new Keyspace();
    private boolean hasNewEntries;
    private TruncatedAppendOnlyFile truncatedFile;
    private CrashPlan crashPlan;

    /** During a classic slot migration, selects the keys that have left the server. Otherwise null. */
    private Predicate<String> isKeyMigrated;

    /** Creates a standalone server with its node. */
    public SimulatedNode(String address, Lua lua, LongSupplier micros) {
        this(new SimulatedServer(address, micros), NO_SLOT, lua);
    }

    /** Creates the empty node of {@code slot} on {@code server}. */
    public SimulatedNode(SimulatedServer server, int slot, Lua lua) {
        this.server = server;
        this.slot = slot;
        this.address = server.address;
        this.lua = lua;
        server.addNode(this);
    }

    public void setObserver(NodeObserver observer) {
        this.observer = observer;
    }

    public Keyspace getKeyspace() {
        return keyspace;
    }

    /** Returns whether {@code nodeAddress}, from a cluster state, names this node's slot or its standalone server. */
    public boolean hasAddress(String nodeAddress) {
        return slot == NO_SLOT ? address.equals(nodeAddress) : nodeAddress != null && nodeAddress.endsWith("#" + slot);
    }

    /** Returns whether the server is running and executes every command for this node. */
    public boolean isServing() {
        return server.isServing() && !isMigrating();
    }

    public boolean isMigrating() {
        return isKeyMigrated != null;
    }

    /** Starts or advances a classic slot migration, or cancels it if {@code isKeyMigrated} is null. */
    public void setMigratedKeys(Predicate<String> isKeyMigrated) {
        this.isKeyMigrated = isKeyMigrated;
    }

    /** Starts a new server process that loads {@code restored} for this node, and keeps the keys of its other nodes. */
    public void restartWith(Keyspace restored) {
        if (restored != keyspace) {
            replaceKeyspace(restored);
        }
        server.restart();
    }

    /**
     * Simulates a server that becomes a replica of its own {@code snapshot} and is promoted again. Its run id and its
     * connections are unchanged.
     */
    public void rollBackTo(Keyspace snapshot) {
        replaceKeyspace(snapshot);
        server.recordPromotion();
    }

    /** Replaces the keyspace without any signal that a client could detect. */
    public void replaceKeyspace(Keyspace replacement) {
        keyspace = replacement;
        truncatedFile = null;
    }

    /**
     * Sets the crash plan, or cancels it if {@code plan} is null. An append-only file is truncated at most once between
     * two loads.
     */
    public void planCrash(CrashPlan plan) {
        crashPlan = truncatedFile == null ? plan : null;
    }

    public void flush() {
        replaceKeyspace(new Keyspace());
    }

    /** Executes EVAL if {@code withSource} is true, and otherwise EVALSHA. */
    public List<Object> evalScript(ScriptCall call, String runId, boolean withSource) {
        server.requireServing();
        Script script = call.getScript();

        if (withSource) {
            server.loadedScripts.add(script);
        } else if (!server.loadedScripts.contains(script)) {
            throw new ErrorReply("NOSCRIPT No matching script");
        }
        if (server.isOutOfMemory() && !script.getSource().startsWith("#!lua flags=allow-oom")) {
            throw new ErrorReply("OOM command not allowed when used memory > 'maxmemory'");
        }
        List<byte[]> arguments = new ArrayList<>(call.getArguments());
        arguments.add(0, runId.getBytes(UTF_8));
        if (crashPlan != null) {
            crashIfPlanned(call, arguments);
        }
        List<Object> reply;
        try {
            reply = runTransaction(call, arguments, keyspace, this::executeLogged);
        } catch (ErrorReply error) {
            observer.onScriptReply(this, call, error);
            throw error;
        }
        observer.onScriptReply(this, call, reply);
        if (hasNewEntries) {
            hasNewEntries = false;
            blockedReads.removeIf(BooleanSupplier::getAsBoolean);
        }
        return reply;
    }

    /** Executes XRANGE or XREVRANGE for the positions above {@code after}, up to and including {@code upTo}. */
    public EntryPage readRange(
            String key, Position after, Position upTo, boolean reverse, int maxEntries, long maxBytes) {
        server.requireServing();
        if (!upTo.isAfter(after)) {
            return EntryPage.EMPTY;
        }
        NavigableMap<Position, List<String>> range =
                keyspace.getEntries(new String(key.getBytes(UTF_8), ISO_8859_1)).subMap(after, false, upTo, true);
        List<StreamEntry> entries = new ArrayList<>();
        long remainingBytes = maxBytes;
        for (var stored : (reverse ? range.descendingMap() : range).entrySet()) {
            if (remainingBytes <= 0 || entries.size() == maxEntries) {
                return new EntryPage(entries, true);
            }
            var entry = new StreamEntry(
                    stored.getKey(),
                    stored.getValue().stream()
                            .map(value -> value.getBytes(ISO_8859_1))
                            .toList());
            entries.add(entry);
            remainingBytes -= entry.estimateHeapBytes();
        }
        return new EntryPage(entries, entries.size() == maxEntries);
    }

    /** Executes a non-blocking XREAD. */
    public Map<String, EntryPage> readStreams(Map<String, Position> after, int maxEntries, int maxBytes) {
        Map<String, EntryPage> pages = new LinkedHashMap<>();
        long remainingBytes = maxBytes;
        for (var request : after.entrySet()) {
            EntryPage page =
                    readRange(request.getKey(), request.getValue(), Position.END, false, maxEntries, remainingBytes);
            if (page.truncated() || !page.entries().isEmpty()) {
                pages.put(request.getKey(), page);
                remainingBytes -= page.estimateHeapBytes();
            }
        }
        return pages;
    }

    /** Retries {@code read} after each append, until it returns true. */
    public void addBlockedRead(BooleanSupplier read) {
        blockedReads.add(read);
    }

    public void removeBlockedRead(BooleanSupplier read) {
        blockedReads.remove(read);
    }

    void dropBlockedReads() {
        blockedReads.clear();
    }

    void loadAppendOnlyFile() {
        Keyspace replayed = truncatedFile == null ? null : truncatedFile.load();
        if (replayed != null) {
            replaceKeyspace(replayed);
        }
    }

    /** Returns a node with the same slot and a copy of the keys on {@code target}. */
    SimulatedNode copyTo(SimulatedServer target) {
        var copy = new SimulatedNode(target, slot, lua);
        copy.observer = observer;
        copy.keyspace = keyspace.copy();
        return copy;
    }

    /** During a classic migration, Redis runs a call only if it has all of its keys. One that does not exist counts as migrated. */
    void redirectIfMigrated(Supplier<List<String>> keySupplier) {
        if (isMigrating()) {
            List<String> keys = keySupplier.get();
            long missingCount = keys.stream()
                    .filter(key -> !keyspace.hasKey(key) || isKeyMigrated.test(key))
                    .count();
            if (missingCount > 0) {
                throw new ErrorReply(missingCount == keys.size() ? "ASK " + slot : "TRYAGAIN Multiple keys request");
            }
        }
    }

    /** Runs {@code call} on a copy of the keyspace to determine its writes, and crashes if the plan selects it. */
    private void crashIfPlanned(ScriptCall call, List<byte[]> arguments) {
        Keyspace keyspaceCopy = keyspace.copy();
        List<List<String>> writes = new ArrayList<>();
        try {
            runTransaction(
                    call, arguments, keyspaceCopy, command -> executeCommand(keyspaceCopy, command, writes::add));
        } catch (ErrorReply _) {
            return;
        }
        CrashPlan plan = crashPlan;
        int loggedCount = writes.size() < 2 ? 0 : plan.chooseLoggedCount(call, writes.size());
        if (loggedCount > 0) {
            crashPlan = null;
            truncatedFile = new TruncatedAppendOnlyFile(keyspace, writes.subList(0, loggedCount));
            plan.crash();
            throw new ErrorReply("LOADING this reply is never sent");
        }
    }

    /** Runs the script and the staged commands. As in Redis, the transaction continues after an error. */
    private List<Object> runTransaction(
            ScriptCall call, List<byte[]> arguments, Keyspace keyspace, Function<List<String>, Object> commands) {
        try {
            return lua.runScript(call.getScript(), call.getKeys(), arguments, commands);
        } finally {
            for (List<String> command : listStagedCommands(call, new String(arguments.getFirst(), UTF_8))) {
                if (keyspace.getStreamKeys().contains(command.get(1))) {
                    var _ = commands.apply(command);
                }
            }
        }
    }

    /**
     * Returns the commands that follow the script in its transaction. Each has no effect if its first key is missing.
     */
    static List<List<String>> listStagedCommands(ScriptCall call, String runId) {
        List<List<String>> commands = new ArrayList<>();
        for (ScriptCall.StagedEntries staged :
                call.isTransactionFor(runId) ? call.getStagedEntries() : List.<ScriptCall.StagedEntries>of()) {
            for (List<ByteSlice> fieldsAndValues : staged.entries()) {
                List<String> command = new ArrayList<>(
                        List.of("XADD", toLatin1(staged.stagingKey()), "NOMKSTREAM", toLatin1(staged.entryId())));
                fieldsAndValues.forEach(value -> command.add(toLatin1(value)));
                commands.add(command);
            }
            commands.add(List.of("RENAMENX", toLatin1(staged.stagingKey()), toLatin1(staged.replicaKey())));
        }
        return commands;
    }

    private static String toLatin1(ByteSlice slice) {
        return new String(slice.array(), slice.offset(), slice.length(), ISO_8859_1);
    }

    private Object executeLogged(List<String> command) {
        return executeCommand(keyspace, command, logEntry -> {
            hasNewEntries |= command.get(0).equals("XADD");
            if (truncatedFile != null) {
                truncatedFile.append(logEntry);
            }
            observer.onWrite(this, command);
        });
    }

    private Object executeCommand(Keyspace keyspace, List<String> command, Consumer<List<String>> log) {
        return switch (command.get(0)) {
            case "TIME" -> server.getTimeReply();
            case "INFO" ->
                "used_memory:1000000\r\nmaxmemory:0\r\nmaxmemory_policy:noeviction\r\nmaster_replid2:"
                        + server.getPromotionCount() + "\r\n";
            default -> {
                Object reply = keyspace.executeCommand(command);
                List<String> logEntry = TruncatedAppendOnlyFile.toLogEntry(command, reply);
                if (logEntry != null) {
                    log.accept(logEntry);
                }
                yield reply;
            }
        };
    }
}
