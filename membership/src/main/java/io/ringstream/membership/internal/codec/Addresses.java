package io.ringstream.membership.internal.codec;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Parses and formats addresses in the form {@code host:port}, with an IPv6 host in brackets. It makes no DNS queries.
 */
public final class Addresses {
    private static final Pattern HOST_PORT = Pattern.compile("(?:\\[([^\\]]+)]|([\\w.-]+)):(\\d{1,5})");

    private Addresses() {}

    /** Parses {@code address}. The result is unresolved unless its host is an IP address. */
    public static InetSocketAddress parse(String address) {
        Matcher parts = HOST_PORT.matcher(Limits.checkName("the agent address", address));
        if (!parts.matches() || (parts.group(1) != null && !NetUtil.isValidIpV6Address(parts.group(1)))) {
            // A URI that is passed by mistake can contain a password.
            String redacted = address.substring(address.lastIndexOf('@') + 1);
            throw new IllegalArgumentException("'" + redacted + "' is not an agent address: write host:port, such as"
                    + " 10.0.0.5:7946 or [fd00::5]:7946, with no scheme or credentials");
        }
        int port = Integer.parseInt(parts.group(3));
        if (port < 1 || port > 65_535) {
            throw new IllegalArgumentException("the port of '" + address + "' is not between 1 and 65535");
        }
        String host = parts.group(1) != null ? parts.group(1) : parts.group(2);
        InetAddress literal = NetUtil.createInetAddressFromIpAddressString(host);
        return literal == null ? InetSocketAddress.createUnresolved(host, port) : new InetSocketAddress(literal, port);
    }

    /** Formats {@code address} as {@code host:port}, which {@link #parse} accepts. */
    public static String format(InetSocketAddress address) {
        return NetUtil.toSocketAddressString(address);
    }

    /** Returns the canonical form of {@code address}, so that addresses can be compared as strings. */
    public static String normalize(String address) {
        return format(parse(address.replace("\uFEFF", "").strip()));
    }
}
