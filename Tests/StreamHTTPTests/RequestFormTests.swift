import FeedServer
import Foundation
import Stream
import StreamTesting
import Testing

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// What goes on the wire, and what is said of it, on every transport.
struct RequestFormTests {
    @Test(
        arguments: Wire.all,
        [(json(1), "application/json"), ("\n [1]", "application/json"), ("a=1", "application/octet-stream"), ("", nil)])
    func aBodyIsNeverAFormByAccident(wire: Wire, example: (body: String, type: String?)) async throws {
        let site = try await Site(wire) { $2.respond(text: json(1)) }
        _ = try await site.poll { $0.body = Data(example.body.utf8) }
        _ = try await site.poll {
            $0.body = Data(example.body.utf8)
            $0.headers = ["content-type": "text/x-mine"]
        }
        #expect(site.requests.map { $0.headers["Content-Type"] } == [example.type, "text/x-mine"])
    }

    @Test(
        arguments: Wire.all,
        [
            ("/next?f[x]=1&t=a%2Fb", "/next?f%5Bx%5D=1&t=a%2Fb"), ("/a b/c%2Fd|e", "/a%20b/c%2Fd%7Ce"),
            ("/next?cut=5%&t=a%2fb#part", "/next?cut=5%25&t=a%2fb"),
        ])
    func aRedirectKeepsItsEscapes(wire: Wire, example: (location: String, target: String)) async throws {
        let site = try await Site(wire) { number, _, connection in
            connection.respond(number == 0 ? 302 : 200, headers: ["Location": example.location], text: json(1))
        }
        #expect(try await site.poll().ids == [1])
        #expect(site.requests.last?.target == example.target)
    }

    @Test func aRedirectKeepsTheBracketsOfItsHost() {
        let script = Script()
        _ = script.poll()
        script.reply(302, ["Location": "https://[::1]:8/é?f[x]=%2F"])
        #expect(script.call.request.url.absoluteString == "https://[::1]:8/%C3%A9?f%5Bx%5D=%2F")
    }

    @Test(arguments: Wire.all)
    func aTokenInThePathIsShortened(wire: Wire) async throws {
        let site = try await Site(wire) { $2.respond(404) }
        let error = try await site.poll("/bot1234567890:ABCDEF/nineteen-characters/").error
        #expect(error?.url == site.url().absoluteString + "bot1…/nineteen-characters/")
        #expect(error?.description.contains("ABCDEF") == false)
    }

    @Test(arguments: Wire.all)
    func anOverlongLineFailsAndItsConnectionIsClosed(wire: Wire) async throws {
        let site = try await Site(wire) { _, _, connection in
            connection.send(Data("HTTP/1.1 200 OK\r\n\r\n".utf8) + Data(repeating: UInt8(ascii: "1"), count: 4 << 20))
            connection.waitForClose(seconds: 600)
        }
        let options = site.options { $0.maximumMessageSize = 1000 }
        #expect(
            try await JSONLinesPublisher<Note>(url: site.url(), options: options).record().end()?.kind
                == .messageTooLarge)
        try await eventually { site.server.connectionCount == 0 }
    }

    #if os(Linux)
        /// Pins what the manual says, so that a toolchain that starts to honour it is noticed.
        @Test func urlSessionIgnoresAProxyDictionary() async throws {
            let proxy = try await Site(.urlSession) { $2.respond(502) }
            let site = try await Site(.urlSession) { $2.respond(text: json(1)) }
            let configuration = URLSessionConfiguration.ephemeral
            configuration.connectionProxyDictionary = [
                "HTTPEnable": 1, "HTTPProxy": "127.0.0.1", "HTTPPort": proxy.server.port,
            ]
            #expect(try await site.poll { $0.transport = URLSessionTransport(configuration: configuration) }.ids == [1])
            #expect(proxy.requests.isEmpty)
        }
    #endif
}
