package io.ringstream.internal.transport;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.netty.util.NetUtil;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A server's address. Its string form, {@code host:port} or {@code host:port/database}, identifies a node in the cluster state.
 *
 * @param host a host name, or an IP address without brackets
 * @param port the TCP port
 * @param database the Redis database number
 */
public record Address(String host, int port, int database) implements NodeAddress {
    private static final int DEFAULT_PORT = 6379;

    /** A name must not be all digits: the JDK would parse a port without its host as an IP address. */
    private static final String HOST_REGEX =
            "(?:\\[(?<v6>[0-9a-fA-F:.]{2,45})(?<zone>%[\\w.-]{1,64})?]|(?<name>(?!\\d+(?:$|[:/]))[\\w.-]{1,255}))";

    private static final Pattern ADDRESS_PATTERN =
            Pattern.compile(HOST_REGEX + "(?::(?<port>\\d{1,5}))?(?:/(?<database>\\d{1,4}))?/?");

    /** Normalizes {@code host}, so that equivalent notations give equal addresses. */
    public Address {
        int zoneIndex = host.indexOf('%');
        host = host.contains(":")
                ? NetUtil.bytesToIpAddress(NetUtil.createByteArrayFromIpAddressString(host))
                        + (zoneIndex < 0 ? "" : host.substring(zoneIndex))
                : host.toLowerCase(Locale.ROOT);
    }

    /**
     * Parses an address that may be invalid.
     *
     * @param text {@code host[:port][/database]}
     * @return the address, or null if {@code text} is invalid
     */
    public static @Nullable Address tryParse(String text) {
        Matcher matcher = ADDRESS_PATTERN.matcher(text);
        if (!matcher.matches()) {
            return null;
        }
        int port = matcher.group("port") == null ? DEFAULT_PORT : Integer.parseInt(matcher.group("port"));
        String ipv6Address = matcher.group("v6");
        String host = ipv6Address == null
                ? matcher.group("name")
                : ipv6Address + requireNonNullElse(matcher.group("zone"), "");
        return (ipv6Address != null && !NetUtil.isValidIpV6Address(ipv6Address)) || port < 1 || port > 65_535
                ? null
                : new Address(host, port, Integer.parseInt(requireNonNullElse(matcher.group("database"), "0")));
    }

    /**
     * Parses an address that is known to be valid.
     *
     * @param text the string form of an address
     * @return the address
     * @throws NullPointerException if {@code text} is invalid
     */
    public static Address parse(String text) {
        return requireNonNull(tryParse(text), text);
    }

    /**
     * Creates an address from parts that a server has reported.
     *
     * @param host a host name, or an IP address without brackets
     * @param port the port in decimal digits
     * @param database the Redis database number
     * @return the address, or null if a part is invalid
     */
    public static @Nullable Address tryCreate(String host, String port, int database) {
        return tryParse((host.contains(":") ? "[" + host + "]" : host) + ":" + port + "/" + database);
    }

    /** Describes why {@code text} is invalid, without quoting any of it. */
    static String describeSyntaxError(String text) {
        String hostAndPort = text.split("/", 2)[0];
        if (hostAndPort.matches(":?\\d*|:[^:]*")) {
            return "has no host";
        }
        if (hostAndPort
                .chars()
                .anyMatch(character -> character == ';' || Character.isSpaceChar(character) || character == '\t')) {
            return "has a space or a semicolon, where addresses are separated by commas";
        }
        if (!hostAndPort.startsWith("[") && NetUtil.isValidIpV6Address(hostAndPort)) {
            return "has an IPv6 host without [brackets]";
        }
        if (tryParse(hostAndPort) != null) {
            return "has a database that is not a number below 10,000";
        }
        int colonIndex = hostAndPort.lastIndexOf(':');
        return colonIndex > 0 && tryParse(hostAndPort.substring(0, colonIndex)) != null
                ? "has a port that is not a number from 1 to 65535"
                : "has a host that is neither a name nor an IP address";
    }

    @Override
    public Address getContactAddress() {
        return this;
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port + (database == 0 ? "" : "/" + database);
    }
}
