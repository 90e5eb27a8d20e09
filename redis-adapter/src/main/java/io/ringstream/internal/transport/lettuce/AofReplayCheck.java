package io.ringstream.internal.transport.lettuce;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.ringstream.internal.transport.NodeException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Determines whether a server will replay the transactions in its append-only file. Redis before 8.4.4 and Valkey before 9.1.2
 * replay them with the permissions of the {@code default} user, and silently drop those that it may not run.
 */
public final class AofReplayCheck {
    /** Describes {@link Result#DROPPED}, after the server's address. */
    public static final String PROBLEM =
            "will lose its records at its next restart, since it replays its append-only file as the default user";

    /** The fix for {@link Result#DROPPED}. */
    public static final String ADVICE =
            "give the default user every permission, which it can have while it is off: 'user default off ~* &* +@all'";

    /** A sample of each command that Ringstream's transactions contain. KEY is a placeholder for a key. */
    private static final List<String> WRITE_COMMANDS = List.of(
            "SET KEY v",
            "DEL KEY",
            "UNLINK KEY",
            "HSET KEY f v",
            "HDEL KEY f",
            "XADD KEY 1-1 f v",
            "XTRIM KEY MINID 0",
            "XSETID KEY 1-1",
            "RENAMENX KEY KEY");

    /** What a restart does to the transactions in the append-only file. */
    public enum Result {
        /** They are replayed, or the server has no append-only file. */
        LOADED,
        /** They are dropped. */
        DROPPED,
        /** This client's user may not query the permissions of the default user. */
        UNKNOWN
    }

    private final DiagnosticsClient client;

    /** @param client sends the queries */
    public AofReplayCheck(DiagnosticsClient client) {
        this.client = client;
    }

    /**
     * Queries a server's ACL, as far as this client's user may. Nothing is written.
     *
     * @param address the server
     * @param info the server's INFO reply
     * @param sampleKey one of the cluster's keys
     * @return the result, or a {@link NodeException}
     */
    public CompletableFuture<Result> checkServer(String address, ServerInfo info, String sampleKey) {
        if (!info.isAofEnabled() || info.replaysAofWithoutAclCheck()) {
            return completedFuture(Result.LOADED);
        }
        return isAllowed(address, "ACL DRYRUN default PING")
                .thenCompose(mayDryRun -> mayDryRun ? dryRunWrites(address, sampleKey) : checkOwnUser(address));
    }

    private CompletableFuture<Result> dryRunWrites(String address, String sampleKey) {
        List<List<String>> commands = WRITE_COMMANDS.stream()
                .map(command -> Stream.of(("ACL DRYRUN default " + command).split(" ", -1))
                        .map(argument -> argument.equals("KEY") ? sampleKey : argument)
                        .toList())
                .toList();
        return client.runCommands(address, commands)
                .thenApply(replies -> replies.stream().allMatch("OK"::equals) ? Result.LOADED : Result.DROPPED);
    }

    /** If this client is the default user, that user has the permissions to replay whatever this client writes. */
    private CompletableFuture<Result> checkOwnUser(String address) {
        return isAllowed(address, "ACL WHOAMI")
                .thenCompose(mayQueryUser -> mayQueryUser
                        ? client.runCommands(address, List.of(List.of("ACL", "WHOAMI")))
                                .thenApply(replies -> replies.contains("default") ? Result.LOADED : Result.UNKNOWN)
                        : completedFuture(Result.UNKNOWN));
    }

    private CompletableFuture<Boolean> isAllowed(String address, String commandLine) {
        return client.findDeniedCommands(address, List.of(commandLine)).thenApply(List::isEmpty);
    }
}
