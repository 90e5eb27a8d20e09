package io.ringstream.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.ringstream.Credentials;
import java.net.URLEncoder;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RedisUriTest {
    private static final List<String> SPECIAL_TOKENS = List.of(
            "@", ":", "/", "#", "?", "%", "+", " ", ",", ";", "&", "=", "[", "]", "\"", "é", "🔑", "7", "%2", "x");

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            cache:7001                      | cache:7001        | false
            cache                           | cache:6379        | false
            redis://cache                   | cache:6379        | false
            REDIS://Cache.Example:7001/     | cache.example:7001 | false
            valkey://my_host:7660           | my_host:7660      | false
            rediss://10.0.0.1:6380/3        | 10.0.0.1:6380/3   | true
            valkeys://cache/15/             | cache:6379/15     | true
            redis://cache:7001/0            | cache:7001        | false
            redis://1st-cache:7001          | 1st-cache:7001    | false
            redis://[::1]:7001              | [::1]:7001        | false
            [2001:DB8:0:0:0:0:0:A]          | [2001:db8::a]:6379 | false
            [fe80::1%eth0]:7001             | [fe80::1%eth0]:7001 | false
            "redis://cache:7001"            | cache:7001        | false
            """)
    void parsesAndNormalizesAddress(String text, String expectedAddress, boolean tls) {
        RedisUri uri = RedisUri.parse(text);

        assertEquals(expectedAddress, uri.address().toString());
        assertEquals(uri.address(), Address.parse(expectedAddress));
        assertEquals(tls, uri.tls());
        assertNull(uri.credentials());
    }

    @Test
    void resolvedIpv6AddressIsNormalized() {
        assertEquals("[::1]:7001", new Address("0:0:0:0:0:0:0:1", 7001, 0).toString());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a:1,b:2",
                " a:1 , b:2 , ",
                "\uFEFFa:1\r\n\r\nb:2\r\n",
                "redis://a:1 redis://b:2",
                "redis://:pw@a:1;redis://:pw@b:2",
                "redis://:pw@a:1,b:2",
                "'redis://a:1', 'redis://b:2'",
                "\"a:1,b:2\"",
                "a:1,\u00A0b:2\u200B"
            })
    void parsesListWithAnySeparatorAndPadding(String text) {
        assertEquals(
                List.of("a:1", "b:2"),
                RedisUri.parseAll(text).stream()
                        .map(uri -> uri.address().toString())
                        .toList());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            redis://:secret@a       |      | secret
            redis://secret@a        |      | secret
            app:secret@a            | app  | secret
            redis://app:p@ss#w/r?d@a | app | p@ss#w/r?d
            redis://app:a:b+c@a     | app  | a:b+c
            redis://a%40b:x%2Cy@a   | a@b  | x,y
            redis://:100%@a         |      | 100%
            redis://:50%de@a        |      | 50%de
            """)
    void parsesCredentials(String text, String user, String password) {
        assertEquals(new RedisUri(Address.parse("a"), false, new Credentials(user, password)), RedisUri.parse(text));
    }

    @ParameterizedTest
    @ValueSource(strings = {"redis://:@a", "redis://@a"})
    void emptyCredentialsAreNull(String text) {
        assertNull(RedisUri.parse(text).credentials());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            redis://:hunter2@                   | has no host
            redis://:hunter2                    | has no host
            a:7001,7002                         | address 2 of 2 has no host
            redis://app:hunter2                 | has a port that is not a number
            redis://app:222222                  | has a port that is not a number
            a:0                                 | has a port that is not a number
            a:1/hunter2                         | has a database that is not a number
            ::1                                 | without [brackets]
            [1:2]:7001                          | neither a name nor an IP address
            a:1 b:2                             | separated by commas
            hunter2://a                         | has a scheme other than
            redis:/a:1                          | has one slash
            Rediss:/app:hunter2@a               | has one slash
            redis://a:1?ssl=true                | options after a '?'
            redis://a:1?password=x@hunter2      | options after a '?'
            a:6380,password=hunter2,ssl=True    | address 2 of 3
            redis://app:22222,hunter2@a         | as %2C
            """)
    void syntaxErrorDoesNotQuoteInput(String text, String expectedProblem) {
        var failure = assertThrows(IllegalArgumentException.class, () -> RedisUri.parseAll(text));

        assertTrue(failure.getMessage().contains(expectedProblem), failure::getMessage);
        assertFalse(failure.getMessage().matches(".*(hunter2|22222).*"), failure::getMessage);
        assertNull(failure.getCause());
    }

    @Test
    void parseRequiresExactlyOneUri() {
        assertThrows(IllegalArgumentException.class, () -> RedisUri.parse("redis://:pw@a:1,redis://:pw@b:2"));
        assertThrows(IllegalArgumentException.class, () -> RedisUri.parse(" "));
    }

    @Test
    void longTokenIsAcceptedUpToLengthLimit() {
        String token = "t".repeat(60_000);

        assertEquals(
                token,
                RedisUri.parse("redis://app:" + token + "@a").credentials().password());
        assertThrows(IllegalArgumentException.class, () -> RedisUri.parse(token + token + "@a"));
    }

    @Test
    void escapedCredentialsRoundTrip() {
        var random = new Random(1);
        for (int iteration = 0; iteration < 5000; iteration++) {
            var credentials = new Credentials("u" + generateSpecialText(random), "p" + generateSpecialText(random));
            String prefix = "rediss://" + encodePercentEscapes(credentials.user()) + ":"
                    + encodePercentEscapes(credentials.password()) + "@";

            assertEquals(
                    List.of(
                            new RedisUri(Address.parse("a:1"), true, credentials),
                            new RedisUri(Address.parse("b:2/3"), true, credentials)),
                    RedisUri.parseAll(prefix + "a:1, " + prefix + "b:2/3"));
        }
    }

    @Test
    void unescapedPasswordNeverAppearsInAddressOrMessage() {
        var random = new Random(2);
        int acceptedCount = 0;
        for (int iteration = 0; iteration < 20_000; iteration++) {
            String text = "redis://app:" + generateSpecialText(random) + "4242" + generateSpecialText(random) + "@a:1";
            String visibleText;
            try {
                List<RedisUri> uris = RedisUri.parseAll(text);
                assertEquals(
                        List.of(Address.parse("a:1")),
                        uris.stream().map(RedisUri::address).toList(),
                        text);
                visibleText = uris.toString();
                acceptedCount++;
            } catch (IllegalArgumentException failure) {
                assertTrue(text.contains(","), text);
                visibleText = failure.getMessage();
            }
            assertFalse(visibleText.contains("4242"), text);
        }
        assertTrue(acceptedCount > 10_000);
    }

    private static String generateSpecialText(Random random) {
        return random.ints(random.nextInt(5), 0, SPECIAL_TOKENS.size())
                .mapToObj(SPECIAL_TOKENS::get)
                .collect(Collectors.joining());
    }

    private static String encodePercentEscapes(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }
}
