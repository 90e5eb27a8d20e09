package io.ringstream.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.Credentials;
import io.ringstream.internal.metadata.NodeState;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A Redis URI from the user's configuration. No error quotes any of its text, since any part could be a password.
 *
 * @param address the server, the Sentinel group or the shard
 * @param tls whether the scheme requires TLS
 * @param credentials the user name and password, or null if the URI has none
 */
public record RedisUri(
        NodeAddress address, boolean tls, @Nullable Credentials credentials) {
    /** Large enough for a signed token as the password. */
    private static final int MAX_CHARS = 64 << 10;

    private static final String EXPECTED_FORMAT = "redis://[user:password@]host:port[/database]";
    private static final Pattern ONE_SLASH = Pattern.compile("(?i)(redis|valkey)s?(-sentinel)?:/(?!/)");
    private static final Pattern SCHEME = Pattern.compile("([A-Za-z][A-Za-z0-9+.-]{0,20})://");
    private static final Pattern SENTINEL_SCHEME = Pattern.compile("(?i)(redis|valkey)s?-sentinel://");
    private static final Pattern SEPARATOR =
            Pattern.compile("[,\\r\\n]|[\\h;](?=[\"']?(?:redis|valkey)s?(?:-sentinel)?://)", Pattern.CASE_INSENSITIVE);
    private static final Pattern PASSWORD_OPTION = Pattern.compile("[?&]password=", Pattern.CASE_INSENSITIVE);
    private static final Pattern UNESCAPED_PERCENT = Pattern.compile("%(?![0-9a-fA-F]{2})");

    /**
     * Parses a list of URIs. A comma inside a password must be written as %2C.
     *
     * @param text URIs separated by commas or line breaks
     * @return the URIs in their order
     * @throws IllegalArgumentException if one is invalid
     */
    @SuppressWarnings("OrphanedFormatString") // %2C is a URI escape.
    public static List<RedisUri> parseAll(String text) {
        List<String> parts = splitList(text);
        // Otherwise part of a password with a comma could be parsed as a port, and so appear in messages.
        if (parts.stream()
                .skip(1)
                .anyMatch(part -> part.contains("@") && !SCHEME.matcher(part).lookingAt())) {
            throw new IllegalArgumentException("a Redis address has a comma before its @: write a comma in a password"
                    + " as %2C, and start each address that has credentials with redis://");
        }
        List<RedisUri> uris = new ArrayList<>();
        for (String part : parts) {
            uris.add(parse(
                    part,
                    parts.size() == 1
                            ? "the Redis address"
                            : "Redis address " + (uris.size() + 1) + " of " + parts.size()));
        }
        return List.copyOf(uris);
    }

    /**
     * Parses one URI.
     *
     * @param text the URI
     * @return the parsed URI
     * @throws IllegalArgumentException if {@code text} is not exactly one valid URI
     */
    public static RedisUri parse(String text) {
        List<RedisUri> uris = parseAll(text);
        if (uris.size() != 1) {
            throw new IllegalArgumentException("one Redis address is needed here, not " + uris.size());
        }
        return uris.getFirst();
    }

    /** A Sentinel URI extends from its scheme to its master name, across the commas between its Sentinels. */
    private static List<String> splitList(String text) {
        List<String> parts = new ArrayList<>();
        for (String paddedPart : SEPARATOR.split(stripPadding(text), -1)) {
            String part = stripPadding(paddedPart);
            if (part.isEmpty()) {
                continue;
            }
            boolean isContinuation =
                    !parts.isEmpty() && !SCHEME.matcher(part).lookingAt() && lacksMasterName(parts.getLast());
            parts.add(isContinuation ? parts.removeLast() + "," + part : part);
        }
        return parts;
    }

    private static boolean lacksMasterName(String uri) {
        return uri.length() <= MAX_CHARS
                && SENTINEL_SCHEME.matcher(uri).lookingAt()
                && uri.indexOf('#', uri.lastIndexOf('@') + 1) < 0;
    }

    private static RedisUri parse(String text, String subject) {
        if (text.length() > MAX_CHARS) {
            throw createSyntaxError(subject, "has more than " + MAX_CHARS + " characters");
        }
        if (ONE_SLASH.matcher(text).lookingAt()) {
            throw createSyntaxError(subject, "has one slash after its scheme, and needs two");
        }
        String remainder = text;
        boolean tls = false;
        Matcher scheme = SCHEME.matcher(remainder);
        if (scheme.lookingAt()) {
            tls = switch (scheme.group(1).toLowerCase(Locale.ROOT)) {
                case "redis", "valkey", "redis-sentinel", "valkey-sentinel" -> false;
                case "rediss", "valkeys", "rediss-sentinel", "valkeys-sentinel" -> true;
                default ->
                    throw createSyntaxError(
                            subject,
                            "has a scheme other than redis, rediss, valkey or valkeys, each with an optional -sentinel");
            };
            remainder = remainder.substring(scheme.end());
        }
        int atSignIndex = remainder.lastIndexOf('@');
        String addressText = remainder.substring(atSignIndex + 1);
        if (addressText.contains("?") || PASSWORD_OPTION.matcher(remainder).find()) {
            throw createSyntaxError(subject, "has options after a '?', which are not read (TLS is rediss://)");
        }
        NodeAddress address = SENTINEL_SCHEME.matcher(text).lookingAt()
                ? parseSentinelAddress(addressText, subject)
                : parseServerAddress(addressText, subject);
        return new RedisUri(
                address, tls, atSignIndex < 0 ? null : parseCredentials(remainder.substring(0, atSignIndex)));
    }

    private static NodeAddress parseServerAddress(String text, String subject) {
        NodeAddress address = NodeState.isShardAddress(text) ? ShardAddress.tryParse(text) : Address.tryParse(text);
        if (address == null) {
            throw createSyntaxError(subject, Address.describeSyntaxError(text));
        }
        return address;
    }

    private static NodeAddress parseSentinelAddress(String text, String subject) {
        NodeAddress address = SentinelAddress.tryParse(text);
        if (address == null) {
            throw new IllegalArgumentException(
                    subject + (text.contains("#") ? " has an invalid Sentinel or master name" : " has no master name")
                            + "; write it as redis-sentinel://[user:password@]host:port[,host:port...][/database]#name");
        }
        return address;
    }

    private static IllegalArgumentException createSyntaxError(String subject, String problem) {
        return new IllegalArgumentException(subject + " " + problem + "; write it as " + EXPECTED_FORMAT);
    }

    /** Strips the surrounding white space and quotes that text copied from web pages and environment files often has. */
    private static String stripPadding(String text) {
        int start = 0;
        int end = text.length();
        while (start < end && isPadding(text.charAt(start))) {
            start++;
        }
        while (end > start && isPadding(text.charAt(end - 1))) {
            end--;
        }
        return text.substring(start, end);
    }

    private static boolean isPadding(char character) {
        return Character.isWhitespace(character)
                || Character.isSpaceChar(character)
                || "\"'\uFEFF\u200B".indexOf(character) >= 0;
    }

    /** Text without a colon is a password, as in redis-cli. Returns null if both the user name and the password are empty. */
    private static @Nullable Credentials parseCredentials(String text) {
        int colonIndex = text.indexOf(':');
        String password = decodePercentEscapes(text.substring(colonIndex + 1));
        if (colonIndex > 0) {
            return new Credentials(decodePercentEscapes(text.substring(0, colonIndex)), password);
        }
        return password.isEmpty() ? null : new Credentials(null, password);
    }

    /** A plus sign is literal, and so are percent signs that do not encode valid UTF-8. */
    private static String decodePercentEscapes(String text) {
        String decoded = URLDecoder.decode(
                UNESCAPED_PERCENT.matcher(text).replaceAll("%25").replace("+", "%2B"), UTF_8);
        return decoded.contains("\uFFFD") ? text : decoded;
    }
}
