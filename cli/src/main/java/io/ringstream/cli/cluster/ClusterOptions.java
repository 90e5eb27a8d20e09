package io.ringstream.cli.cluster;

import io.ringstream.Credentials;
import io.ringstream.Pem;
import io.ringstream.Ringstream;
import io.ringstream.cli.console.Terminal;
import io.ringstream.membership.Preset;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** A mixin with the connection options, and a factory for clients that use them. */
public final class ClusterOptions {
    private static final Pattern HOST_AND_PORT = Pattern.compile("(.+):(\\d{1,5})");

    @Spec(Spec.Target.MIXEE)
    private CommandSpec command = CommandSpec.create();

    @ArgGroup(validate = false, heading = "%nConnection options:%n")
    private OptionValues values = new OptionValues();

    /** An argument group, so that the help lists these options separately from the command's own. */
    private static final class OptionValues {
        @Option(
                names = "--redis",
                paramLabel = "URI[,...]",
                description = "Nodes, each as redis[s]://[user:password@]host:port or"
                        + " redis[s]-sentinel://host:port[,...]#name, or one member of a Redis Cluster. Default:"
                        + " RINGSTREAM_REDIS. Credentials can also be set in RINGSTREAM_REDIS_USER and"
                        + " RINGSTREAM_REDIS_PASSWORD, and Sentinel's own in RINGSTREAM_SENTINEL_USER and"
                        + " RINGSTREAM_SENTINEL_PASSWORD.")
        List<String> redisAddresses = new ArrayList<>();

        @Option(names = "--node-list", paramLabel = "URI", description = "A DNS name that resolves to the nodes.")
        List<String> nodeLists = new ArrayList<>();

        @Option(
                names = "--seeds",
                paramLabel = "HOST:PORT[,...]",
                description = "Gossip seed addresses. With RINGSTREAM_GOSSIP_KEY set, they replace --redis.")
        List<String> seeds = new ArrayList<>();

        @Option(names = "--gossip", paramLabel = "HOST:PORT", description = "This agent's gossip bind address.")
        @Nullable
        String bindAddress;

        @Option(
                names = "--advertise",
                paramLabel = "HOST:PORT",
                description = "This agent's advertised address, if it differs from --gossip.")
        @Nullable
        String advertisedAddress;

        @Option(names = "--cluster", paramLabel = "NAME", description = "Default: ${DEFAULT-VALUE}.")
        String clusterName = "ringstream";

        @Option(names = "--preset", paramLabel = "lan|wan", description = "Failure detection timeouts. Default: lan.")
        Preset preset = Preset.LAN;

        @Option(names = "--tls-ca", paramLabel = "FILE", description = "Use TLS, and trust these PEM certificates.")
        @Nullable
        Path caFile;

        @Option(names = "--tls-cert", paramLabel = "FILE", description = "Use TLS with this PEM client certificate.")
        @Nullable
        Path certificateFile;

        @Option(
                names = "--tls-key",
                paramLabel = "FILE",
                description = "The PEM private key, if it is not in the --tls-cert file.")
        @Nullable
        Path keyFile;

        @Option(names = "--verbose", description = "Log cluster state changes.")
        boolean verbose;
    }

    /**
     * Connects as an agent, and creates the cluster if the servers are uninitialized.
     *
     * @return the client, which the caller must close
     * @throws ParameterException if the options are invalid
     */
    public Ringstream connect() {
        return createBuilder().connect();
    }

    /**
     * Connects as an agent to an existing cluster.
     *
     * @return the client, which the caller must close
     * @throws ParameterException if the options are invalid
     */
    public Ringstream connectToExisting() {
        return createBuilder().createCluster(false).connect();
    }

    /**
     * Connects to an existing cluster without becoming an agent.
     *
     * @return the client, which the caller must close
     * @throws ParameterException if the options are invalid
     */
    public Ringstream connectAsObserver() {
        return createBuilder().observer().connect();
    }

    /** Logs cluster state changes, as {@code --verbose} does. It has no effect after the first connection. */
    public void enableChangeLogging() {
        System.setProperty("org.slf4j.simpleLogger.log.io.ringstream", "info");
    }

    /**
     * Returns the values of {@code --redis}, or {@code RINGSTREAM_REDIS} if no address option is set. Each value may
     * list several URIs and contain a password.
     */
    private List<String> getRedisAddresses() {
        if (!values.redisAddresses.isEmpty() || !values.nodeLists.isEmpty() || !values.seeds.isEmpty()) {
            return List.copyOf(values.redisAddresses);
        }
        String addresses = getEnvironmentVariable("RINGSTREAM_REDIS");
        return addresses == null ? List.of() : List.of(addresses);
    }

    /** {@return the cluster name} */
    public String getClusterName() {
        return values.clusterName;
    }

    /**
     * Creates a client builder from the options and the environment variables.
     *
     * @return a new builder
     * @throws ParameterException if the options are invalid
     */
    public Ringstream.Builder createBuilder() {
        if (values.verbose) {
            enableChangeLogging();
        }
        Ringstream.Builder builder =
                Ringstream.builder().cluster(values.clusterName).preset(values.preset);
        configureAddresses(builder);
        configureCredentials(builder);
        configureTls(builder);
        if (values.bindAddress != null) {
            builder.gossipBind(parseBindAddress(values.bindAddress));
        }
        if (values.advertisedAddress != null) {
            builder.gossipAdvertise(values.advertisedAddress.strip());
        }
        return builder;
    }

    /**
     * Reads credentials from two environment variables.
     *
     * @param prefix the variables' names without {@code _USER} and {@code _PASSWORD}
     * @return the credentials, or null if neither variable is set
     * @throws ParameterException if only the user is set
     */
    public @Nullable Credentials readCredentials(String prefix) {
        String user = getEnvironmentVariable(prefix + "_USER");
        String password = getEnvironmentVariable(prefix + "_PASSWORD");
        if (password == null && user != null) {
            throw createUsageError(prefix + "_USER is set, and " + prefix + "_PASSWORD is not");
        }
        return password == null ? null : new Credentials(user, password);
    }

    private void configureAddresses(Ringstream.Builder builder) {
        getRedisAddresses().forEach(builder::redis);
        values.nodeLists.forEach(builder::nodeList);
        values.seeds.forEach(builder::gossipSeeds);
        String gossipKey = getEnvironmentVariable("RINGSTREAM_GOSSIP_KEY");
        if (gossipKey != null) {
            builder.gossipKey(gossipKey);
        }
        if (getRedisAddresses().isEmpty() && values.nodeLists.isEmpty()) {
            if (values.seeds.isEmpty()) {
                throw createUsageError("Specify a node with --redis or RINGSTREAM_REDIS");
            }
            if (gossipKey == null) {
                throw createUsageError(
                        "Without --redis, --seeds requires RINGSTREAM_GOSSIP_KEY, which 'gossip-key' prints");
            }
        }
    }

    private void configureCredentials(Ringstream.Builder builder) {
        Credentials nodeCredentials = readCredentials("RINGSTREAM_REDIS");
        if (nodeCredentials != null) {
            builder.credentials(() -> nodeCredentials);
        }
        Credentials sentinelCredentials = readCredentials("RINGSTREAM_SENTINEL");
        if (sentinelCredentials != null) {
            builder.sentinelCredentials(() -> sentinelCredentials);
        }
    }

    private void configureTls(Ringstream.Builder builder) {
        Path caFile = values.caFile;
        Path certificateFile = values.certificateFile;
        if (certificateFile == null && values.keyFile != null) {
            throw createUsageError("--tls-key requires --tls-cert");
        }
        if (caFile != null || certificateFile != null) {
            builder.tls(
                    caFile == null ? null : Pem.trust(caFile),
                    certificateFile == null
                            ? null
                            : Pem.identity(certificateFile, values.keyFile == null ? certificateFile : values.keyFile));
        }
    }

    private InetSocketAddress parseBindAddress(String text) {
        Matcher matcher = HOST_AND_PORT.matcher(text.strip());
        if (!matcher.matches() || Integer.parseInt(matcher.group(2)) > 65_535) {
            throw createUsageError("--gossip must be HOST:PORT, not '" + text + "'");
        }
        var address = new InetSocketAddress(matcher.group(1), Integer.parseInt(matcher.group(2)));
        if (address.isUnresolved()) {
            throw createUsageError("--gossip: cannot resolve host " + matcher.group(1));
        }
        return address;
    }

    /** Returns null if the variable is unset or empty. Strips the trailing newline that a secret file often adds. */
    private @Nullable String getEnvironmentVariable(String name) {
        String value = Terminal.of(command).environment().getOrDefault(name, "").replaceFirst("[\\r\\n]+\\z", "");
        return value.isEmpty() ? null : value;
    }

    private ParameterException createUsageError(String message) {
        return new ParameterException(command.commandLine(), message);
    }
}
