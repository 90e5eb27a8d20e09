package io.ringstream.membership;

import io.netty.resolver.HostsFileEntriesProvider;
import io.netty.util.NetUtil;
import java.io.File;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.security.Security;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Resolves a host name through the JVM's resolver, with a result that is about 2 s old at most. By default the JVM caches
 * a result for 30 s and a failure for 10 s, and only a global security property changes that.
 *
 * <p>That cache is case-sensitive and host names are not. So each time interval queries another capitalization of the
 * name, and one is reused only after its cache entry has expired. Search domains, the hosts file and a custom resolver
 * provider all still apply. A name with fewer than five letters has too few capitalizations, and gets a longer interval.
 */
public final class HostResolver {
    private static final long MIN_INTERVAL_MILLIS = 2000;

    /** The JVM's default of 30 s, and a margin for the duration of the query. */
    private static final long CACHE_EXPIRY_MILLIS = 32_000;

    private static final int MAX_VARIED_LETTERS = 5;

    /** Names a file that replaces the JVM's resolver. The JVM matches it case-sensitively, so it is read directly. */
    private static final String HOSTS_FILE_PROPERTY = "jdk.net.hosts.file";

    private HostResolver() {}

    /**
     * Resolves a host like {@link InetAddress#getAllByName}. A cache TTL that the application has configured applies
     * unchanged.
     *
     * @param host a host name or an IP address
     * @return all addresses of {@code host}
     * @throws UnknownHostException if {@code host} does not resolve
     */
    public static InetAddress[] resolveAll(String host) throws UnknownHostException {
        List<InetAddress> current = isConstant(host) || isCacheTtlConfigured() ? List.of() : queryUncached(host);
        if (current.isEmpty()) {
            // Reports the failure, or covers a resolver provider that is case-sensitive.
            return InetAddress.getAllByName(host);
        }
        List<InetAddress> cached = queryAddresses(host, host);
        boolean useCached = Set.copyOf(cached).equals(Set.copyOf(current))
                || (!cached.isEmpty() && contradictsHostsFile(host, current.getFirst()));
        return (useCached ? cached : current).toArray(InetAddress[]::new);
    }

    private static List<InetAddress> queryUncached(String host) {
        String hostsFile = System.getProperty(HOSTS_FILE_PROPERTY);
        return hostsFile != null
                ? findEntries(HostsFileEntriesProvider.parser().parseSilently(new File(hostsFile)), host)
                : queryAddresses(selectCapitalization(host, TimeUnit.NANOSECONDS.toMillis(System.nanoTime())), host);
    }

    /** The capitalization for {@code nowMillis}. It equals {@code host} only if that has fewer than two letters. */
    static String selectCapitalization(String host, long nowMillis) {
        int[] letterIndexes = IntStream.range(0, host.length())
                .filter(index -> host.charAt(index) < 0x80 && Character.isLetter(host.charAt(index)))
                .limit(MAX_VARIED_LETTERS)
                .toArray();
        if (letterIndexes.length < 2) {
            return host;
        }
        // Mask 0 is left out: other code in this JVM may keep the name as written in the cache.
        int variantCount = (1 << letterIndexes.length) - 1;
        long intervalMillis = Math.max(MIN_INTERVAL_MILLIS, Math.ceilDiv(CACHE_EXPIRY_MILLIS, variantCount - 1));
        int mask = 1 + Math.floorMod(Math.floorDiv(nowMillis, intervalMillis), variantCount);
        char[] characters = host.toCharArray();
        for (int bit = 0; bit < letterIndexes.length; bit++) {
            if ((mask >> bit & 1) == 1) {
                char letter = characters[letterIndexes[bit]];
                characters[letterIndexes[bit]] =
                        Character.isUpperCase(letter) ? Character.toLowerCase(letter) : Character.toUpperCase(letter);
            }
        }
        return new String(characters);
    }

    /**
     * Tests whether a host always resolves to the same addresses.
     *
     * @param host a host name or an IP address
     * @return true for an IP address and for {@code localhost}
     */
    public static boolean isConstant(String host) {
        return host.contains(":") || NetUtil.isValidIpV4Address(host) || host.equalsIgnoreCase("localhost");
    }

    private static boolean isCacheTtlConfigured() {
        return Security.getProperty("networkaddress.cache.ttl") != null
                || System.getProperty("sun.net.inetaddr.ttl") != null;
    }

    /** The addresses of {@code queryName}, with {@code host} as their host name. Empty if it does not resolve. */
    private static List<InetAddress> queryAddresses(String queryName, String host) {
        try {
            return Stream.of(InetAddress.getAllByName(queryName))
                    .map(address -> withHostName(address, host))
                    .toList();
        } catch (UnknownHostException e) {
            return List.of();
        }
    }

    /** musl matches the system's hosts file case-sensitively, so another capitalization would bypass an entry there. */
    private static boolean contradictsHostsFile(String host, InetAddress address) {
        if (System.getProperty(HOSTS_FILE_PROPERTY) != null) {
            return false;
        }
        List<InetAddress> listed = findEntries(HostsFileEntriesProvider.parser().parseSilently(), host);
        return !listed.isEmpty() && !listed.contains(address);
    }

    /** The addresses of {@code host} in a hosts file, with the JVM's preferred address family first. */
    private static List<InetAddress> findEntries(HostsFileEntriesProvider hostsFile, String host) {
        var families = List.of(hostsFile.ipv4Entries(), hostsFile.ipv6Entries());
        return (NetUtil.isIpV6AddressesPreferred() ? families.reversed() : families)
                .stream()
                        .flatMap(entries -> entries.getOrDefault(host.toLowerCase(Locale.ROOT), List.of()).stream())
                        .map(address -> withHostName(address, host))
                        .toList();
    }

    private static InetAddress withHostName(InetAddress address, String host) {
        try {
            return address instanceof Inet6Address ipv6 && ipv6.getScopeId() != 0
                    ? Inet6Address.getByAddress(host, ipv6.getAddress(), ipv6.getScopeId())
                    : InetAddress.getByAddress(host, address.getAddress());
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException(address + " is neither IPv4 nor IPv6", e);
        }
    }
}
