package io.ringstream.testkit;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The settings that a {@link RedisCluster} and a {@link SentinelGroup} have in common.
 *
 * @param <B> the concrete builder type
 */
public abstract sealed class DeploymentBuilder<B extends DeploymentBuilder<B>>
        permits RedisCluster.Builder, SentinelGroup.Builder {
    private final List<String> options = new ArrayList<>();
    private @Nullable Path binary;
    private @Nullable String password;
    private ServerFactory.@Nullable TlsFiles tlsFiles;

    DeploymentBuilder() {}

    /**
     * Sets the executable of all servers. The default is the first entry of {@code REDIS_SERVER}, or otherwise comes
     * from {@code PATH}.
     *
     * @param binary the path of a Redis or Valkey server executable
     * @return this builder
     */
    public B binary(Path binary) {
        this.binary = binary.toAbsolutePath();
        return getThis();
    }

    /**
     * Adds command-line options to every primary and replica. They override the testkit's own.
     *
     * @param arguments one command-line argument per element, such as {@code "--appendonly", "yes"}
     * @return this builder
     * @throws IllegalArgumentException if {@link RedisServer.Builder#options} rejects {@code arguments}
     */
    public B options(String... arguments) {
        RedisServer.builder().options(arguments);
        options.addAll(List.of(arguments));
        return getThis();
    }

    /**
     * Requires a password for the default user of every primary and replica.
     *
     * @param password the value of {@code --requirepass} and {@code --masterauth}
     * @return this builder
     */
    public B password(String password) {
        this.password = password;
        return getThis();
    }

    /**
     * Gives every server a TLS port, which it announces and uses for replication. Clients need no certificate, unless
     * {@link #options} has {@code "--tls-auth-clients", "yes"}. {@link RedisServer#call} uses the plaintext port.
     *
     * @param identity the certificate and private key of every server
     * @param authority the issuer of {@code identity} and of client certificates
     * @return this builder
     */
    public B tls(CertificateAuthority.Issued identity, CertificateAuthority authority) {
        this.tlsFiles = new ServerFactory.TlsFiles(identity.certificate(), identity.key(), authority.certificate());
        return getThis();
    }

    abstract B getThis();

    static int requireAtLeast(int minimum, int value, String parameterName) {
        if (value < minimum) {
            throw new IllegalArgumentException(parameterName + " must be at least " + minimum + ", but is " + value);
        }
        return value;
    }

    ServerFactory createFactory() {
        return new ServerFactory(
                binary == null ? RedisBinaries.fromEnvironment().selectBinary(0) : binary, options, password, tlsFiles);
    }
}
