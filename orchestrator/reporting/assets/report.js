"use strict";

// The report's metric, configuration and highlight selectors. report_cards.js creates the cards.
readPageData().then((report) => {
  const colors = new Map(report.colors);
  const highlightSelect = document.getElementById("highlight");

  function renderTournament(container, tournament) {
    const { roles, metrics, overall, configurations } = tournament;
    const metricSelect = html("select", { class: "metric", onchange: renderAllCards },
      metrics.map(([name]) => html("option", {}, name)));
    const configurationSelect = html("select", { class: "configuration", onchange: renderConfigurationCards },
      configurations.map(({ name }) => html("option", {}, name)));
    configurationSelect.selectedIndex = configurations.findIndex((configuration) => configuration.deal_count > 0);
    const metricDescription = html("span", { class: "muted" });
    const overallContainer = html("div", { class: "cards" });
    const configurationContainer = html("div", { class: "cards" });
    const hasOverallCards = configurations.length > 1;
    fill(container,
      metrics.length > 1 && html("p", { class: "selector" }, html("label", {}, "Rank by ", metricSelect), metricDescription),
      hasOverallCards && overallContainer,
      html("p", { class: "selector" }, html("label", {}, "Configuration ", configurationSelect)),
      configurationContainer);

    const findSelectedLeaderboard = (leaderboards, role) =>
      findLeaderboard(leaderboards, { role, metric: metrics[metricSelect.selectedIndex][0] });

    function selectConfiguration(index) {
      configurationSelect.selectedIndex = index;
      renderConfigurationCards();
      configurationSelect.scrollIntoView();
    }

    function createCards(cardFactories, leaderboard, configuration) {
      const view = { leaderboard, configuration, tournament, colors, highlightedGroup: highlightSelect.value, selectConfiguration };
      const cards = cardFactories.flatMap((cardFactory) => cardFactory(view)).filter(Boolean);
      const narrowCards = cards.filter((card) => !card.matches(".wide"));
      if (narrowCards.length % 2) narrowCards.forEach((card) => card.classList.add("third"));
      return cards;
    }

    function renderConfigurationCards() {
      const configuration = configurations[configurationSelect.selectedIndex];
      fill(configurationContainer, roles.map((role) => {
        const leaderboard = findSelectedLeaderboard(configuration.leaderboards, role);
        if (leaderboard) return createCards(CONFIGURATION_CARDS, leaderboard, configuration);
        const reason = configuration.deal_count ? "This role has no such metric." : "No deal is complete yet.";
        return createCard(formatTitle("Standings", tournament, role), reason, null, "wide");
      }));
    }

    function renderAllCards() {
      metricDescription.textContent = metrics[metricSelect.selectedIndex][1];
      if (hasOverallCards) {
        const leaderboards = roles.map((role) => findSelectedLeaderboard(overall, role)).filter(Boolean);
        fill(overallContainer, leaderboards.map((leaderboard) => createCards(OVERALL_CARDS, leaderboard)));
      }
      renderConfigurationCards();
    }

    highlightSelect.addEventListener("change", renderAllCards);
    renderAllCards();
  }

  report.tournaments.forEach((tournament, index) => {
    const container = document.querySelector(`#tournament-${index} .charts`);
    if (container) renderTournament(container, tournament);
  });
  document.body.dataset.ready = "";
});
