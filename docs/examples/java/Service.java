import com.standardwebhooks.Webhook;
import com.standardwebhooks.exceptions.WebhookVerificationException;
import com.sun.net.httpserver.HttpServer;
import io.cloudevents.CloudEvent;
import io.cloudevents.http.HttpMessageFactory;
import java.net.InetSocketAddress;
import java.net.http.HttpHeaders;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Keeps each payment's status, behind `hookbus forward`. Usage: WEBHOOK_SECRET=... Service PORT */
public class Service {
  static final Map<String, Object> statuses = new ConcurrentHashMap<>(); // Your database.

  static void handle(CloudEvent event) {
    Object status = event.getExtension("status");
    if (event.getExtension("stale") != null || status == null || event.getSubject() == null) {
      return; // A later event has already set the status.
    }
    // Where the order is unknown, only the provider can say which status is current.
    statuses.put(event.getSubject(), event.getExtension("unknownorder") != null ? "ASK_PROVIDER" : status);
    // The amount is exact text: give it to BigDecimal, never to double.
    System.out.println("%s %s %s %s".formatted(
        event.getSubject(), statuses.get(event.getSubject()), event.getExtension("amount"), event.getExtension("currency")));
  }

  public static void main(String[] args) throws Exception {
    var webhook = new Webhook(System.getenv("WEBHOOK_SECRET"));
    var server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])), 128);
    server.createContext("/", exchange -> {
      try (exchange) {
        byte[] body = exchange.getRequestBody().readAllBytes();
        try {
          webhook.verify(new String(body, StandardCharsets.UTF_8), HttpHeaders.of(exchange.getRequestHeaders(), (name, value) -> true));
        } catch (WebhookVerificationException e) {
          exchange.sendResponseHeaders(401, -1);
          return;
        }
        handle(HttpMessageFactory.createReaderFromMultimap(exchange.getRequestHeaders(), body).toEvent());
        exchange.sendResponseHeaders(204, -1); // Only after the work is done.
      }
    });
    server.start();
  }
}
