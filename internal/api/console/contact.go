package console

import (
	"net/mail"
	"net/url"
	"regexp"
	"strings"
)

// A contactPart is a piece of a consumer's contact. Its address is empty unless it leads somewhere.
type contactPart struct{ Text, Address string }

// wordsAndGaps parts a text so that a word has no brackets around it, and no punctuation after it.
var wordsAndGaps = regexp.MustCompile(`(?s)[^\s<>(),;]*[^\s<>(),;.]|.`)

// splitContact finds the web and mail addresses in a contact, which is free text.
func splitContact(contact string) (parts []contactPart) {
	for _, word := range wordsAndGaps.FindAllString(contact, -1) {
		parts = append(parts, contactPart{word, addressOfContact(word)})
	}
	return parts
}

func addressOfContact(word string) string {
	if page, err := url.Parse(word); err == nil && (page.Scheme == "https" || page.Scheme == "http") && page.Host != "" {
		return word
	}
	if mailbox, err := mail.ParseAddress(strings.TrimPrefix(word, "mailto:")); err == nil {
		return "mailto:" + url.PathEscape(mailbox.Address)
	}
	return ""
}
