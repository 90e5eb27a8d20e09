package io.ringstream.internal.transport;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import java.util.regex.Pattern;

/** The failure of a call to one server. Its message starts with the server's address. */
public final class NodeException extends RingstreamException {
    /** The start of the error with which Redis rejects a connection beyond {@code maxclients}. */
    public static final String MAX_CLIENTS_ERROR = "ERR max number of clients";

    private static final String TRANSACTION_ABORTED_PREFIX = "EXECABORT Transaction discarded because of: ";
    private static final Pattern FORBIDDEN_IN_SCRIPT =
            Pattern.compile("command (?:is not allowed|called) from (?:Lua )?script");
    private static final long serialVersionUID = 1;

    /** What the failure shows about the server. */
    public enum Kind {
        /** No process listens at the address. */
        CONNECTION_REFUSED(Reason.UNREACHABLE),
        /** The call timed out, or the connection failed. */
        NO_RESPONSE(Reason.UNREACHABLE),
        /** The server replied that it cannot serve the call at present. */
        UNAVAILABLE(Reason.UNREACHABLE),
        /** The server is not the incarnation that the caller expected. */
        INCARNATION_MISMATCH(Reason.UNREACHABLE),
        /** The script is not in the server's cache. The transport handles this by sending the source. */
        NO_SCRIPT(Reason.UNREACHABLE),
        /** The server has reached {@code maxmemory}. */
        OUT_OF_MEMORY(Reason.NODE_FULL),
        /** The TLS handshake, authentication or an ACL check failed. */
        DENIED(Reason.DENIED),
        /** The server's version, role or configuration rules it out as a node. */
        UNSUITABLE(Reason.UNSUITABLE),
        /** The server is a member of a Redis Cluster, so only a {@link ShardAddress} can name a node on it. */
        CLUSTER_MEMBER(Reason.UNSUITABLE),
        /** The node's slot is being migrated, so its keys are on two servers. The redirect is never followed. */
        MIGRATING(Reason.UNREACHABLE),
        /** Another server of the Redis Cluster owns the node's slot. A new connection will be opened to that one. */
        MOVED(Reason.UNREACHABLE);

        private final Reason reason;

        Kind(Reason reason) {
            this.reason = reason;
        }
    }

    private final Kind kind;
    private final boolean mayHaveExecuted;

    /**
     * @param address the server
     * @param kind what the failure shows about the server
     * @param mayHaveExecuted false only if the call has had no effect and never will
     * @param problem the rest of the message, of which {@code address} is the subject
     */
    public NodeException(String address, Kind kind, boolean mayHaveExecuted, String problem) {
        super(kind.reason, address + " " + problem);
        this.kind = kind;
        this.mayHaveExecuted = mayHaveExecuted;
    }

    /**
     * Classifies an error reply. Each error code that is listed here precedes a script's first write.
     *
     * @param address the server
     * @param error the text of its reply
     * @return the failure
     */
    public static NodeException fromErrorReply(String address, String error) {
        if (error.startsWith(TRANSACTION_ABORTED_PREFIX)) {
            return fromErrorReply(address, error.substring(TRANSACTION_ABORTED_PREFIX.length()));
        }
        if (error.startsWith(MAX_CLIENTS_ERROR)) {
            return notExecuted(address, Kind.NO_RESPONSE, "has reached its connection limit (maxclients)");
        }
        if (error.startsWith("ERR The user executing the script") || error.startsWith("ERR ACL failure in script")) {
            // Unlike the errors below, this one can follow a write.
            return new NodeException(
                    address,
                    Kind.DENIED,
                    true,
                    "denied a script a permission, which 'ringstream doctor' names: " + error);
        }
        if (FORBIDDEN_IN_SCRIPT.matcher(error).find()) {
            return new NodeException(
                    address,
                    Kind.UNSUITABLE,
                    true,
                    "does not allow a required command in scripts, such as INFO, without which a restart or a failover cannot be"
                            + " detected: " + error);
        }
        String errorCode = error.split(" ", 2)[0];
        return switch (errorCode) {
            case "INCARNATION_MISMATCH" -> incarnationMismatch(address);
            case "NOSCRIPT" -> notExecuted(address, Kind.NO_SCRIPT, "has not loaded a script");
            case "OOM" ->
                notExecuted(
                        address,
                        Kind.OUT_OF_MEMORY,
                        "is out of memory (maxmemory); add a node, delete data or raise the limit");
            case "MOVED" -> notExecuted(address, Kind.MOVED, "has moved to another server of its Redis Cluster");
            case "ASK", "TRYAGAIN" -> notExecuted(address, Kind.MIGRATING, "is being migrated to another shard");
            case "CLUSTERDOWN" -> notExecuted(address, Kind.UNAVAILABLE, "reports that its Redis Cluster is down");
            case "LOADING" -> notExecuted(address, Kind.UNAVAILABLE, "is still loading its data");
            case "BUSY" -> notExecuted(address, Kind.UNAVAILABLE, "is busy with another script");
            case "MISCONF" -> notExecuted(address, Kind.UNAVAILABLE, "cannot write to its disk (MISCONF); see its log");
            case "NOREPLICAS" ->
                notExecuted(address, Kind.UNAVAILABLE, "has too few replicas to accept writes (min-replicas-to-write)");
            case "READONLY", "MASTERDOWN" ->
                notExecuted(address, Kind.UNSUITABLE, "is a replica; give the address of its primary");
            case "NOAUTH" ->
                notExecuted(address, Kind.DENIED, "needs a password; give it as in redis://:password@host:port");
            case "WRONGPASS" -> notExecuted(address, Kind.DENIED, "rejected the user name or password");
            case "NOPERM" -> notExecuted(address, Kind.DENIED, "denied a permission: " + error);
            case "DENIED" -> notExecuted(address, Kind.DENIED, "is in protected mode; set a password on it");
            default -> new NodeException(address, Kind.UNAVAILABLE, true, "answered: " + error);
        };
    }

    /**
     * Creates the failure of a call that has had no effect and never will.
     *
     * @param address the server
     * @param kind what the failure shows about the server
     * @param problem the rest of the message, of which {@code address} is the subject
     * @return the failure
     */
    public static NodeException notExecuted(String address, Kind kind, String problem) {
        return new NodeException(address, kind, false, problem);
    }

    /**
     * Creates the failure for a server that is not the expected incarnation.
     *
     * @param address the server
     * @return the failure
     */
    public static NodeException incarnationMismatch(String address) {
        return notExecuted(
                address,
                Kind.INCARNATION_MISMATCH,
                "has restarted, was flushed or has been a replica, and has not rejoined yet");
    }

    /**
     * Tests a failure's kind.
     *
     * @param failure any failure
     * @param kind the kind to test for
     * @return true for a {@code NodeException} of that kind
     */
    public static boolean hasKind(RingstreamException failure, Kind kind) {
        return failure instanceof NodeException nodeFailure && nodeFailure.kind == kind;
    }

    /**
     * Tests whether a failed call is in doubt.
     *
     * @param failure the call's failure
     * @return false only if the call has had no effect and never will
     */
    public static boolean mayHaveExecuted(RingstreamException failure) {
        return !(failure instanceof NodeException nodeFailure) || nodeFailure.mayHaveExecuted;
    }

    /**
     * Tests whether a failure is expected to end by itself.
     *
     * @param failure any failure
     * @return true if the server rejected the call because it is loading, busy, or changing its slots
     */
    public static boolean isTransient(RingstreamException failure) {
        return (hasKind(failure, Kind.UNAVAILABLE) || hasKind(failure, Kind.MIGRATING) || hasKind(failure, Kind.MOVED))
                && !mayHaveExecuted(failure);
    }
}
